// Parses and compares IP addresses, CIDR ranges, MAC addresses and ports.

import { isIP, isIPv4 } from "node:net";
import ipaddr from "ipaddr.js";
import { compareText, memoized } from "./collections.ts";

/** Captures the address and the prefix length. */
const CIDR = /^(.*)\/(\d{1,3})$/;
/** Matches aa:bb:cc:dd:ee:ff, aa-bb-cc-dd-ee-ff, aabb.ccdd.eeff, aabb-ccdd-eeff and aabbccddeeff. */
const MAC_SPELLINGS =
  /^(?:[\da-f]{2}([:-])(?:[\da-f]{2}\1){4}[\da-f]{2}|[\da-f]{4}([.-])[\da-f]{4}\2[\da-f]{4}|[\da-f]{12})$/i;

/** Matches each pair of characters except the last. */
const PAIR_BEFORE_END = /..(?!$)/g;

/** The library's general parser is slow: it tries IPv6 first, and throws and catches an error for each IPv4 range. */
function familyOf(text: string) {
  return text.includes(":") ? ipaddr.IPv6 : ipaddr.IPv4;
}

/** Accepts the addresses that Go accepts, so neither leading zeros nor an IPv6 zone. */
export function isAddress(text: string): boolean {
  return isIP(text) !== 0 && !text.includes("%");
}

/** Returns the standard spelling of an address, so that IPv6 addresses can be compared as text. */
export function canonicalAddress(text: string): string {
  return isIP(text) === 6 ? ipaddr.parse(text).toString() : text;
}

export function isCidr(text: string): boolean {
  return networkBitsOf(text) !== undefined;
}

/** Returns 24 for 255.255.255.0, or undefined if the text is not an IPv4 netmask with contiguous bits. */
export function prefixLength(netmask: string): number | undefined {
  if (!isIPv4(netmask)) return undefined;
  return ipaddr.IPv4.parse(netmask).prefixLengthFromSubnetMask() ?? undefined;
}

/** Returns a MAC address as six lower-case pairs with colons, or undefined if the text is not a MAC address. */
export function canonicalMac(text: string): string | undefined {
  if (!MAC_SPELLINGS.test(text)) return undefined;
  const digits = text.toLowerCase().replace(/[:.-]/g, "");
  return digits.replace(PAIR_BEFORE_END, "$&:");
}

/** Writes an address as text: "4" or "6" for its family, and then its bits as zeros and ones. */
function bitsOf(address: string): string {
  const bytes = familyOf(address).parse(address).toByteArray();
  const family = bytes.length === 4 ? "4" : "6";
  return family + bytes.map((byte) => byte.toString(2).padStart(8, "0")).join("");
}

/**
 * Like `bitsOf`, but for the network part of a range. A range holds each address or range whose text starts with
 * its own. The result is undefined for an invalid range.
 */
const networkBitsOf = memoized((cidr: string): string | undefined => {
  const [, address, length] = CIDR.exec(cidr) ?? [];
  if (!address || !isAddress(address)) return undefined;
  const bits = bitsOf(address);
  // The first character is the family.
  const end = 1 + Number(length);
  return end <= bits.length ? bits.slice(0, end) : undefined;
}, new Map());

export function inRange(address: string, cidr: string): boolean {
  const networkBits = networkBitsOf(cidr);
  return networkBits !== undefined && isAddress(address) && bitsOf(address).startsWith(networkBits);
}

export function rangesOverlap(a: string, b: string): boolean {
  const bitsOfA = networkBitsOf(a);
  const bitsOfB = networkBitsOf(b);
  if (bitsOfA === undefined || bitsOfB === undefined) return false;
  return bitsOfA.startsWith(bitsOfB) || bitsOfB.startsWith(bitsOfA);
}

/** Yields each item whose range lies inside another item's range, with that other item. It skips invalid ranges. */
export function* overlapsAmong<Item extends { cidr: string }>(
  items: readonly Item[],
): Iterable<[inner: Item, outer: Item]> {
  const ranges: { item: Item; bits: string }[] = [];
  for (const item of items) {
    const bits = networkBitsOf(item.cidr);
    if (bits !== undefined) ranges.push({ item, bits });
  }
  // Two ranges are either nested or apart. After sorting, each range is followed directly by those inside it.
  ranges.sort((a, b) => compareText(a.bits, b.bits));
  let outer: (typeof ranges)[number] | undefined;
  for (const range of ranges) {
    if (outer && range.bits.startsWith(outer.bits)) yield [range.item, outer.item];
    else outer = range;
  }
}

/** Returns the IPv4 subnet of an address. `reserved` lists the addresses in it that no host may have. */
export function subnetOf(address: string, netmask: string): { cidr: string; reserved: string[] } | undefined {
  const bits = prefixLength(netmask);
  if (bits === undefined || !isIPv4(address)) return undefined;
  const network = ipaddr.IPv4.networkAddressFromCIDR(`${address}/${bits}`);
  const broadcast = ipaddr.IPv4.broadcastAddressFromCIDR(`${address}/${bits}`);
  // In a /31 or /32, hosts may use every address.
  const reserved = bits <= 30 ? [String(network), String(broadcast)] : [];
  return { cidr: `${network}/${bits}`, reserved };
}

export interface Range {
  isIPv6: boolean;
  /** The prefix length. */
  bits: number;
  /** The first address of the range. */
  network: string;
  /** Returns the address at a small offset from the start of the range. Only the last byte changes. */
  nth(offset: number): string;
}

export function parseRange(cidr: string): Range | undefined {
  if (!isCidr(cidr)) return undefined;
  const bytes = familyOf(cidr).networkAddressFromCIDR(cidr).toByteArray();
  function nth(offset: number): string {
    const lastByte = ((bytes.at(-1) ?? 0) + offset) % 256;
    return String(ipaddr.fromByteArray(bytes.with(-1, lastByte)));
  }
  return { isIPv6: cidr.includes(":"), bits: Number(cidr.split("/")[1]), network: nth(0), nth };
}

/** Orders two addresses by their numeric value. Both must be valid, and of the same family. */
export function compareAddresses(a: string, b: string): number {
  const bytesOf = (address: string) => Buffer.from(ipaddr.parse(address).toByteArray());
  return Buffer.compare(bytesOf(a), bytesOf(b));
}

export function isPort(port: string | number | undefined): boolean {
  return /^\d+$/.test(String(port)) && Number(port) >= 1 && Number(port) <= 65_535;
}

/** The host of a URL, without the brackets in which an IPv6 address stands there. */
export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, "");
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname);
}
