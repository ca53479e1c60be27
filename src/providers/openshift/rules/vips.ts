// Checks the virtual addresses of the API and of ingress, in the user's own data centre.

import { groupBy } from "../../../lib/collections.ts";
import { canonicalAddress, inRange, isAddress } from "../../../lib/ip.ts";
import { listAt } from "../../../lib/json.ts";
import { quote, someOf } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import type { Cluster } from "../clusters.ts";
import { managesLoadBalancer } from "../defaults.ts";
import { type Flaw, info, inSite, onCluster, under, WARNING } from "./define.ts";
import { familyOf } from "./families.ts";
import { networksOf } from "./networks.ts";

export const VIP_LISTS = ["apiVIPs", "ingressVIPs"] as const;

export const vipRules: Rule[] = [
  onCluster(
    info(
      "vip",
      "error",
      "The API and ingress each get an address that moves between the nodes.",
      "Choose free addresses in the machine network.",
    ),
    (cluster) => [...vipFlaws(cluster), ...under(inSite(cluster), [...pairFlaws(cluster), ...vipOrderFlaws(cluster)])],
    ["baremetal", "openstack", "vsphere", "nutanix"],
  ),
];

function* vipFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site, platform } = cluster;
  const isManaged = managesLoadBalancer(site);
  for (const list of VIP_LISTS) {
    const vips = listAt(site, list).map(String);
    if (vips.length === 0 && platform === "baremetal")
      yield [
        inSite(cluster, list),
        "is not set, so the installer looks it up in DNS",
        { ...WARNING, fix: "Write the address." },
      ];
    if (new Set(vips.map(familyOf)).size < vips.length)
      yield [inSite(cluster, list), "may have one address, or one of each IP family"];
    for (const [index, vip] of vips.entries()) {
      const fault = isAddress(vip) ? isManaged && placementFault(cluster, list, vip) : "is not an IP address";
      if (fault) yield [inSite(cluster, list, index), `${quote(vip)} ${fault}`];
    }
  }
}

/** The settings that must agree with each other. */
function* pairFlaws({ site, platform }: Cluster): Iterable<Flaw> {
  const isManaged = managesLoadBalancer(site);
  if (site.dnsRecordsType === "External" && isManaged)
    yield [
      ["dnsRecordsType"],
      "is External, which needs loadBalancer.type: UserManaged",
      { fix: "Set that, or remove it." },
    ];
  // On baremetal, the installer looks a missing address up in DNS.
  if (platform === "baremetal") return;
  const missing = VIP_LISTS.filter((list) => listAt(site, list).length === 0);
  const given = VIP_LISTS.find((list) => !missing.includes(list));
  if (given && missing.length > 0) yield [[given], `needs ${missing[0]} too`];
  if (!given && platform === "openstack" && !isManaged)
    yield [["loadBalancer", "type"], "is UserManaged, which needs apiVIPs and ingressVIPs"];
}

/** With dual stack, the addresses and every list of networks start with the same family. */
function* vipOrderFlaws(cluster: Cluster): Iterable<Flaw> {
  const { site, platform, config } = cluster;
  if (new Set(config.networking.serviceNetwork.map(familyOf)).size < 2) return;
  const primaries = [...groupBy(networksOf(cluster), ({ list }) => list).values()].map(([first]) => first);
  for (const list of VIP_LISTS) {
    const families = listAt(site, list).map((vip) => familyOf(String(vip)));
    const other = primaries.find(({ cidr }) => familyOf(cidr) !== families[0]);
    if (families.length === 0 || !other) continue;
    // On nutanix the installer moves IPv4 to the front, as older releases do everywhere.
    const maySort = families.length === 2 && families[0] === "IPv6";
    if (maySort && platform === "nutanix") continue;
    const fault = `starts with an ${families[0]} address, and ${other.list} with an ${familyOf(other.cidr)} range`;
    yield [[list], fault, { fix: "List the same IP family first everywhere.", ...(maySort && WARNING) }];
  }
}

function placementFault(cluster: Cluster, list: string, vip: string): string | undefined {
  const { site, platform, config } = cluster;
  const isTheApis = listAt(site, "apiVIPs").some((other) => canonicalAddress(String(other)) === canonicalAddress(vip));
  if (list === "ingressVIPs" && isTheApis) return "is the API's VIP too";
  const ranges = config.networking.machineNetwork.map(({ cidr }) => cidr);
  if (!["baremetal", "openstack"].includes(platform) || ranges.some((cidr) => inRange(vip, cidr))) return undefined;
  return `is outside ${cluster.isWritten(["networking", "machineNetwork"]) ? "every machine network" : "the default machineNetwork"}: ${someOf(ranges)}`;
}
