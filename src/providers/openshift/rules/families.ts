// Checks that the networks of an install-config agree on IPv4, IPv6 or both.

import { groupBy } from "../../../lib/collections.ts";
import type { Rule } from "../../../model/provider.ts";
import type { Cluster } from "../clusters.ts";
import { type Flaw, info, inSite, onCluster } from "./define.ts";
import { PUBLIC_CLOUDS } from "./general.ts";
import { LISTS, type Network, networksOf } from "./networks.ts";

const DUAL_STACK = ["baremetal", "vsphere", "openstack", "none", "external", "nutanix", "ovirt", "aws", "azure"];

export const familyRules: Rule[] = [
  onCluster(
    info(
      "ip-family",
      "error",
      "Dual stack and IPv6 work only on some platforms, and only if every network agrees.",
      "Give each list one range of each family, or use IPv4 alone.",
    ),
    (cluster) => [...familyFlaws(cluster), ...primaryFamilyFlaws(cluster)],
  ),
];

/** Of an address or a range. */
export function familyOf(text: string): "IPv4" | "IPv6" {
  return text.includes(":") ? "IPv6" : "IPv4";
}

function* familyFlaws(cluster: Cluster): Iterable<Flaw> {
  const { platform, site } = cluster;
  const lists = groupBy(networksOf(cluster), ({ list }) => list);
  const families = (list: Network["list"]) => (lists.get(list) ?? []).map(({ cidr }) => familyOf(cidr));
  const [services, path] = [families("serviceNetwork"), ["networking", "serviceNetwork"]];
  if (new Set(services).size < services.length) yield [path, "may have one entry, or one of each IP family"];
  if (!services.includes("IPv4") && PUBLIC_CLOUDS.includes(platform))
    yield [path, `is IPv6 alone, which ${platform} does not support`];
  if (new Set(services).size < 2) return;

  if (!DUAL_STACK.includes(platform)) yield [path, `is dual stack, which ${platform} does not support`];
  if (["aws", "azure"].includes(platform) && !/^DualStackIPv[46]Primary$/.test(String(site.ipFamily)))
    yield [
      path,
      `is dual stack, which needs platform.${platform}.ipFamily`,
      { fix: "Set it to DualStackIPv4Primary or DualStackIPv6Primary." },
    ];
  for (const list of LISTS.filter((each) => each !== "machineNetwork" || platform !== "aws")) {
    const own = families(list);
    if (new Set(own).size < 2) yield [["networking", list], "needs both IP families, as serviceNetwork is dual stack"];
    else if (own[0] !== "IPv4" && ["nutanix", "ovirt"].includes(platform))
      yield [["networking", list], `must list IPv4 first on ${platform}`];
  }
}

/** On aws, ipFamily says which family comes first. On azure, services always start with IPv4. */
function* primaryFamilyFlaws(cluster: Cluster): Iterable<Flaw> {
  const { platform, site, config } = cluster;
  const primary = /^DualStack(IPv[46])Primary$/.exec(String(site.ipFamily))?.[1];
  if (!primary) return;
  if (platform === "aws" && config.networking.serviceNetwork.length < 2)
    yield [inSite(cluster, "ipFamily"), "is dual stack, which needs a serviceNetwork of each IP family"];
  if (platform === "aws" && !config.networking.machineNetwork.some(({ cidr }) => familyOf(cidr) === "IPv4"))
    yield [["networking", "machineNetwork"], "needs an IPv4 range on aws"];
  const wanted = platform === "azure" ? "IPv4" : primary;
  for (const [list, networks] of groupBy(networksOf(cluster), (network) => network.list)) {
    const families = networks.map(({ cidr }) => familyOf(cidr));
    if (new Set(families).size < 2 || (platform === "azure" && list !== "serviceNetwork")) continue;
    if (families[0] !== wanted)
      yield [
        ["networking", list],
        `must list ${wanted} first on ${platform} with ${site.ipFamily}`,
        { fix: "Reorder it." },
      ];
  }
}
