// Checks the provisioning network and the bootstrap VM of an install-config for bare metal.

import { canonicalMac, compareAddresses, inRange, isAddress, parseRange, rangesOverlap } from "../../../lib/ip.ts";
import { listAt, stringAt } from "../../../lib/json.ts";
import { checkDnsSubdomain } from "../../../lib/kube/names.ts";
import { quote, someOf } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import type { Cluster } from "../clusters.ts";
import { type Flaw, info, inSite, macFault, onCluster, under, WARNING } from "./define.ts";
import { cidrFault, networksOf, overlapFlaw } from "./networks.ts";

const SERVICE_ADDRESSES = ["bootstrapProvisioningIP", "clusterProvisioningIP"];
const GATEWAY = "provisioningNetworkGateway";
const IMAGE_URL = /^https?:\/\/[^?]+\?(?:.*&)?sha256=[^&#]{64}(?:[&#]|$)/i;

export const provisioningRules: Rule[] = [
  onCluster(
    info(
      "provisioning-network",
      "error",
      "Hosts boot from this network, which must be apart from the machine network.",
      "Correct the provisioning settings.",
    ),
    (cluster) => [
      ...(cluster.site.provisioningNetwork === "Disabled" ? withoutNetworkFlaws(cluster) : networkFlaws(cluster)),
      ...under(inSite(cluster), [...bootstrapFlaws(cluster), ...timeServerFlaws(cluster)]),
    ],
    ["baremetal"],
  ),
];

function* withoutNetworkFlaws(cluster: Cluster): Iterable<Flaw> {
  const ranges = cluster.config.networking.machineNetwork.map(({ cidr }) => cidr);
  for (const field of SERVICE_ADDRESSES) {
    const address = stringAt(cluster.site, field);
    if (address && !ranges.some((cidr) => inRange(address, cidr)))
      yield [
        inSite(cluster, field),
        `${quote(address)} must be in a machine network, as provisioningNetwork is Disabled`,
        { fix: `Remove it, or choose an address in ${someOf(ranges)}.` },
      ];
  }
}

function* networkFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site } = cluster;
  const own = { cidr: String(site.provisioningNetworkCIDR), path: inSite(cluster, "provisioningNetworkCIDR") };
  const fault = cidrFault(own.cidr);
  if (fault) {
    yield [own.path, `${quote(own.cidr)} ${fault}`];
    return;
  }
  const range = parseRange(own.cidr);
  if (site.provisioningNetwork === "Managed" && range?.isIPv6 && range.bits < 64)
    yield [own.path, "must be a /64 or smaller, for DHCP on a Managed network"];
  for (const network of networksOf(cluster)) {
    if (network.list === "machineNetwork" && rangesOverlap(network.cidr, own.cidr))
      yield overlapFlaw(cluster, own, network);
  }
  yield* under(inSite(cluster), addressFlaws(cluster, own.cidr));
}

function* addressFlaws({ site }: Cluster, cidr: string): Iterable<Flaw> {
  const ends = stringAt(site, "provisioningDHCPRange")?.split(",");
  const [start = "", end = ""] = ends?.map((each) => each.trim()) ?? [];
  const hasRange = ends?.length === 2 && inRange(start, cidr) && inRange(end, cidr);
  if (ends && !hasRange) yield [["provisioningDHCPRange"], `must be two addresses in ${cidr}, joined by a comma`];
  for (const field of [...SERVICE_ADDRESSES, GATEWAY].filter((each) => site[each])) {
    const address = String(site[field]);
    if (!inRange(address, cidr)) yield [[field], `${quote(address)} is not an address in ${cidr}`];
    else if (hasRange && compareAddresses(start, address) <= 0 && compareAddresses(address, end) <= 0)
      yield [["provisioningDHCPRange"], `holds ${address}, which is the ${field}`];
    else if (!ends && site.provisioningNetwork === "Managed" && isLeasedByDefault(address, cidr))
      yield [
        [field],
        `${address} is in the default DHCP range, which starts at the tenth address`,
        { ...WARNING, fix: "Choose a lower address, or write provisioningDHCPRange." },
      ];
  }
  if (site[GATEWAY] === site.clusterProvisioningIP) yield [[GATEWAY], "is the clusterProvisioningIP too"];
  if (site[GATEWAY] === parseRange(cidr)?.network) yield [[GATEWAY], "is the address of the network itself"];
}

/** The default range ends at the last address in newer releases, and much earlier in old ones. */
function isLeasedByDefault(address: string, cidr: string): boolean {
  const first = parseRange(cidr)?.nth(10);
  return first !== undefined && inRange(first, cidr) && compareAddresses(first, address) <= 0;
}

/** No URL is quoted, as it may hold a password. */
function* bootstrapFlaws({ site }: Cluster): Iterable<Flaw> {
  for (const field of ["externalMACAddress", "provisioningMACAddress"].filter((each) => site[each])) {
    const fault = macFault(String(site[field]));
    if (fault) yield [[field], fault];
  }
  const external = canonicalMac(String(site.externalMACAddress));
  if (external && external === canonicalMac(String(site.provisioningMACAddress)))
    yield [["provisioningMACAddress"], "is the externalMACAddress too"];
  if (site.libvirtURI && !URL.canParse(String(site.libvirtURI))) yield [["libvirtURI"], "must be a URI with a scheme"];
  for (const field of ["bootstrapOSImage", "clusterOSImage"]) {
    if (site[field] && !IMAGE_URL.test(String(site[field])))
      yield [[field], "must be an http or https URL with ?sha256= and the image's 64-digit checksum"];
  }
}

function* timeServerFlaws({ site }: Cluster): Iterable<Flaw> {
  // The installer looks at them only where there is a provisioning network.
  const severity = site.provisioningNetwork === "Disabled" ? WARNING : {};
  for (const [index, server] of listAt(site, "additionalNTPServers").map(String).entries()) {
    if (!isAddress(server) && checkDnsSubdomain(server.replace(/\.$/, "")))
      yield [["additionalNTPServers", index], `${quote(server)} is no address or lower-case host name`, severity];
  }
}
