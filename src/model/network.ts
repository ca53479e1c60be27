import { isIP, isIPv4 } from "node:net";
import ipaddr from "ipaddr.js";

const MAC_SPELLINGS =
  /^(?:[\da-f]{2}([:-])(?:[\da-f]{2}\1){4}[\da-f]{2}|[\da-f]{4}([.-])[\da-f]{4}\2[\da-f]{4}|[\da-f]{12})$/i;

/** As Go reads addresses: no leading zeros, no zone. */
export function isAddress(text: string): boolean {
  return isIP(text) !== 0 && !text.includes("%");
}

/** One spelling for each address, so that IPv6 addresses can be compared as text. */
export function canonicalAddress(text: string): string {
  return isIP(text) === 6 ? ipaddr.parse(text).toString() : text;
}

export function isCidr(text: string): boolean {
  return isAddress(text.split("/")[0] ?? "") && ipaddr.isValidCIDR(text);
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
