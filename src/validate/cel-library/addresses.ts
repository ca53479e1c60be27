// The functions that Kubernetes adds to CEL for IP addresses, CIDRs and URLs.

import ipaddr from "ipaddr.js";
import { isAddress, isCidr } from "../../lib/ip.ts";
import { type Address, Cidr, fail, Ip, type Of, Url } from "./values.ts";

/** Kubernetes refuses a zone, and an IPv4 address that is written as IPv6. */
const isPlain = (text: string) => !/%|^[0:]*:ffff:/i.test(text);
const isIp = (text: string) => isAddress(text) && isPlain(text);
const isRange = (text: string) => isCidr(text) && isPlain(text);
const toIp = (text: string) => new Ip(isIp(text) ? ipaddr.parse(text) : fail("that is no IP address"));
const toCidr = (text: string) => new Cidr(isRange(text) ? ipaddr.parseCIDR(text) : fail("that is no CIDR"));
const textOf = (address: Address) => ("toRFC5952String" in address ? address.toRFC5952String() : address.toString());
const inRanges =
  (...ranges: readonly string[]) =>
  ({ value }: Of<typeof Ip>) =>
    ranges.some((range) => contains(ipaddr.parseCIDR(range), value));

function contains([network, bits]: [Address, number], address: Address): boolean {
  return network.kind() === address.kind() && address.match(network, bits);
}

function masked({ value: [address, bits] }: Of<typeof Cidr>): Of<typeof Cidr> {
  const family = address.kind() === "ipv4" ? ipaddr.IPv4 : ipaddr.IPv6;
  return new Cidr([family.networkAddressFromCIDR(`${address}/${bits}`), bits]);
}

const isSpecial = inRanges(
  "0.0.0.0/32",
  "::/128",
  "127.0.0.0/8",
  "::1/128",
  "169.254.0.0/16",
  "fe80::/10",
  "224.0.0.0/4",
  "ff00::/8",
  "255.255.255.255/32",
);

export const ADDRESSES = {
  "isIP(string): bool": isIp,
  "ip(string): Ip": toIp,
  "string(Ip): string": ({ value }: Of<typeof Ip>) => textOf(value),
  "Namespace.isCanonical(string): bool": (_: unknown, text: string) => textOf(toIp(text).value) === text,
  "Ip.family(): int": ({ value }: Of<typeof Ip>) => (value.kind() === "ipv4" ? 4n : 6n),
  "Ip.isUnspecified(): bool": inRanges("0.0.0.0/32", "::/128"),
  "Ip.isLoopback(): bool": inRanges("127.0.0.0/8", "::1/128"),
  "Ip.isLinkLocalUnicast(): bool": inRanges("169.254.0.0/16", "fe80::/10"),
  "Ip.isLinkLocalMulticast(): bool": inRanges("224.0.0.0/24", "ff02::/16"),
  "Ip.isGlobalUnicast(): bool": (address: Of<typeof Ip>) => !isSpecial(address),
  "isCIDR(string): bool": isRange,
  "cidr(string): Cidr": toCidr,
  "string(Cidr): string": ({ value: [address, bits] }: Of<typeof Cidr>) => `${textOf(address)}/${bits}`,
  "Cidr.ip(): Ip": ({ value: [address] }: Of<typeof Cidr>) => new Ip(address),
  "Cidr.prefixLength(): int": ({ value: [, bits] }: Of<typeof Cidr>) => BigInt(bits),
  "Cidr.masked(): Cidr": masked,
  "Cidr.containsIP(dyn): bool": ({ value }: Of<typeof Cidr>, other: Of<typeof Ip> | string) =>
    contains(value, (typeof other === "string" ? toIp(other) : other).value),
  "Cidr.containsCIDR(dyn): bool": ({ value }: Of<typeof Cidr>, other: Of<typeof Cidr> | string) => {
    const [address, bits] = (typeof other === "string" ? toCidr(other) : other).value;
    return bits >= value[1] && contains(value, address);
  },
};

/** Captures the scheme, the host, the port and the path as they are written. The URL class would tidy them. */
const URL_PARTS =
  /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/(?:[^/?#]*@)?(\[[^\]]*\]|[^:/?#\s]*)(?::(\d*))?(?=[/?#]|$)|(?!\/\/))([^?#]*)/i;

function isUrl(text: string): boolean {
  const [, scheme, , , path] = URL_PARTS.exec(text) ?? [];
  return path !== undefined && (scheme !== undefined || text.startsWith("/"));
}

const urlPart =
  (group: number) =>
  ({ value }: Of<typeof Url>) =>
    URL_PARTS.exec(value)?.[group] ?? "";

export const URLS = {
  "isURL(string): bool": isUrl,
  "url(string): Url": (text: string) => new Url(isUrl(text) ? text : fail("that is no URL")),
  "Url.getScheme(): string": (url: Of<typeof Url>) => urlPart(1)(url).toLowerCase(),
  "Url.getHost(): string": (url: Of<typeof Url>) => [urlPart(2)(url), urlPart(3)(url)].filter(Boolean).join(":"),
  "Url.getHostname(): string": (url: Of<typeof Url>) => urlPart(2)(url).replace(/^\[|\]$/g, ""),
  "Url.getPort(): string": urlPart(3),
  "Url.getEscapedPath(): string": (url: Of<typeof Url>) => encodeURI(urlPart(4)(url)).replaceAll("%25", "%"),
  "Url.getQuery(): map": ({ value }: Of<typeof Url>) => {
    const query = new URLSearchParams(/\?([^#]*)/.exec(value)?.[1]);
    return new Map([...query.keys()].map((key) => [key, query.getAll(key)]));
  },
};
