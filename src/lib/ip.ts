import { isIP, isIPv4 } from "node:net";
import ipaddr from "ipaddr.js";
import { compareText, memoized } from "./collections.ts";

const CIDR = /^(.*)\/(\d{1,3})$/;
const MAC_SPELLINGS =
  /^(?:[\da-f]{2}([:-])(?:[\da-f]{2}\1){4}[\da-f]{2}|[\da-f]{4}([.-])[\da-f]{4}\2[\da-f]{4}|[\da-f]{12})$/i;

/** Left to itself, the library tries IPv6 first, and throws inside for each IPv4 range. */
function familyOf(text: string) {
  return text.includes(":") ? ipaddr.IPv6 : ipaddr.IPv4;
}

/** As Go reads addresses: no leading zeros, no zone. */
export function isAddress(text: string): boolean {
  return isIP(text) !== 0 && !text.includes("%");
}

/** One spelling for each address, so that IPv6 addresses can be compared as text. */
export function canonicalAddress(text: string): string {
  return isIP(text) === 6 ? ipaddr.parse(text).toString() : text;
}

export function isCidr(text: string): boolean {
  return prefixOf(text) !== undefined;
}

/** Undefined unless it is a dotted IPv4 mask with contiguous bits. */
export function prefixLength(netmask: string): number | undefined {
  return isIPv4(netmask) ? (ipaddr.IPv4.parse(netmask).prefixLengthFromSubnetMask() ?? undefined) : undefined;
}

/** Six lower-case pairs with colons, from any usual spelling. */
export function canonicalMac(text: string): string | undefined {
  if (!MAC_SPELLINGS.test(text)) return undefined;
  const digits = text.toLowerCase().replace(/[:.-]/g, "");
  return digits.replace(/..(?!$)/g, "$&:");
}

/** A range's family and its leading bits, as text: one range holds another if that starts with it. */
const prefixOf = memoized((cidr: string): string | undefined => {
  const [, address, length] = CIDR.exec(cidr) ?? [];
  const bits = address && isAddress(address) ? bitsOf(address) : "";
  const end = 1 + Number(length);
  return end <= bits.length ? bits.slice(0, end) : undefined;
}, new Map());

function bitsOf(address: string): string {
  const bytes = familyOf(address).parse(address).toByteArray();
  return (bytes.length === 4 ? "4" : "6") + bytes.map((byte) => byte.toString(2).padStart(8, "0")).join("");
}

export function inRange(address: string, cidr: string): boolean {
  const prefix = prefixOf(cidr);
  return prefix !== undefined && isAddress(address) && bitsOf(address).startsWith(prefix);
}

export function rangesOverlap(a: string, b: string): boolean {
  const [one, other] = [prefixOf(a), prefixOf(b)];
  return one !== undefined && other !== undefined && (one.startsWith(other) || other.startsWith(one));
}

/** Each item whose range lies in another's, with that other. Ranges nest or are apart, so one sorted sweep finds them. */
export function* overlapsAmong<Item extends { cidr: string }>(
  items: readonly Item[],
): Iterable<[inner: Item, outer: Item]> {
  const prefixes = items.map((item) => ({ item, bits: prefixOf(item.cidr) ?? "" })).filter(({ bits }) => bits);
  let outer: (typeof prefixes)[number] | undefined;
  for (const next of prefixes.sort((a, b) => compareText(a.bits, b.bits))) {
    if (outer && next.bits.startsWith(outer.bits)) yield [next.item, outer.item];
    else outer = next;
  }
}

/** The IPv4 subnet of an address, with the two addresses in it that no host may have. */
export function subnetOf(address: string, netmask: string): { cidr: string; reserved: string[] } | undefined {
  const bits = prefixLength(netmask);
  if (bits === undefined || !isIPv4(address)) return undefined;
  const [network, broadcast] = [
    ipaddr.IPv4.networkAddressFromCIDR(`${address}/${bits}`),
    ipaddr.IPv4.broadcastAddressFromCIDR(`${address}/${bits}`),
  ];
  return { cidr: `${network}/${bits}`, reserved: bits <= 30 ? [String(network), String(broadcast)] : [] };
}

export interface Range {
  isIPv6: boolean;
  bits: number;
  /** Without its host bits. */
  network: string;
  /** The address at an offset from the range's start. */
  nth(offset: number): string;
}

export function parseRange(cidr: string): Range | undefined {
  if (!isCidr(cidr)) return undefined;
  const isIPv6 = cidr.includes(":");
  const bytes = familyOf(cidr).networkAddressFromCIDR(cidr).toByteArray();
  const nth = (offset: number) => String(ipaddr.fromByteArray(bytes.with(-1, ((bytes.at(-1) ?? 0) + offset) % 256)));
  return { isIPv6, bits: Number(cidr.split("/")[1]), network: nth(0), nth };
}

/** For two valid addresses of one family. */
export function compareAddresses(a: string, b: string): number {
  return Buffer.compare(Buffer.from(ipaddr.parse(a).toByteArray()), Buffer.from(ipaddr.parse(b).toByteArray()));
}

export function isPort(port: string | number | undefined): boolean {
  return /^\d+$/.test(String(port)) && Number(port) >= 1 && Number(port) <= 65_535;
}
