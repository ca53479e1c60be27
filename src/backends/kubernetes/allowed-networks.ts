// Limits the addresses that are dialled for a kubeconfig which the operator has not written.

import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";
import { hostOf, inRange } from "../../lib/ip.ts";

/** Returns the end of a sentence that says why an address must not be dialled, or undefined if it may be. */
export function whyNotAllowed(written: string, networks: readonly string[]): string | undefined {
  // This also turns ::ffff:10.0.0.1 into the IPv4 address that it reaches.
  const address = ipaddr.process(written);
  // A cloud's metadata service is link-local, and the unspecified address reaches this very machine.
  if (address.range() === "linkLocal") return `${address} is a link-local address, which is never contacted`;
  if (address.range() === "unspecified") return `${address} is no address of a cluster`;
  if (networks.some((network) => inRange(address.toString(), network))) return undefined;
  return `${address} is outside --allow-network. If it is the cluster's, add its range there`;
}

/** The same for a URL's host. A name is judged only when it is looked up. */
export function whyHostNotAllowed(url: URL, networks: readonly string[]): string | undefined {
  const host = hostOf(url);
  if (isIP(host)) return whyNotAllowed(host, networks);
  return networks.length === 0
    ? `${host} is not contacted without --allow-network. Give the range of its address there`
    : undefined;
}

/** The socket dials exactly what this returns, so a name that changes its answer gains nothing. */
export function lookupWithin(networks: readonly string[]): LookupFunction {
  return (hostname, options, done) =>
    lookup(hostname, { ...options, all: true }, (error, addresses = []) => {
      const allowed = addresses.filter(({ address }) => !whyNotAllowed(address, networks));
      const [first] = allowed;
      if (error || !first) done(error ?? new Error(whyNotAllowed(addresses[0]?.address ?? "0.0.0.0", networks)), "");
      else if (options.all) done(null, allowed);
      else done(null, first.address, first.family);
    });
}
