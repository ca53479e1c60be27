// Checks the address ranges of an install-config.

import { groupBy } from "../../../lib/collections.ts";
import { canonicalAddress, overlapsAmong, parseRange, rangesOverlap } from "../../../lib/ip.ts";
import type { Path } from "../../../lib/json.ts";
import { count, quote } from "../../../lib/text.ts";
import type { Rule } from "../../../model/provider.ts";
import type { Cluster } from "../clusters.ts";
import { type Flaw, info, onCluster } from "./define.ts";

const JOIN_SUBNET = "100.64.0.0/16";
const OVN_RANGES = ["100.88.0.0/16", "169.254.0.0/17", "fd98::/64", "fd97::/64", "fd69::/112"];
const DOCKER_BRIDGE = "172.17.0.0/16";
export const LISTS = ["machineNetwork", "serviceNetwork", "clusterNetwork"] as const;

export interface Network {
  list: (typeof LISTS)[number];
  cidr: string;
  path: Path;
}

export function networksOf({ config: { networking } }: Cluster): Network[] {
  return LISTS.flatMap((list) =>
    networking[list].map((entry, index) =>
      typeof entry === "string"
        ? { list, cidr: entry, path: ["networking", list, index] }
        : { list, cidr: entry.cidr, path: ["networking", list, index, "cidr"] },
    ),
  );
}

/** When one side of a clash is a default, the finding points at the other. */
export function overlapFlaw(cluster: Cluster, a: Omit<Network, "list">, b: Omit<Network, "list">): Flaw {
  const [written, other] = cluster.isWritten(a.path) ? [a, b] : [b, a];
  const isDefault = !cluster.isWritten(other.path);
  const name = isDefault
    ? `the default ${other.path.find((step, index) => index > 0 && /Network/.test(String(step)))}`
    : cluster.field(other.path);
  return [
    written.path,
    `${written.cidr} overlaps ${name}, ${other.cidr}`,
    { related: isDefault ? [] : [cluster.at(other.path)] },
  ];
}

export const networkRules: Rule[] = [
  onCluster(
    info(
      "cidr",
      "error",
      "A network is written as its first address and a prefix length.",
      "Write a range such as 10.20.0.0/16.",
    ),
    function* (cluster) {
      for (const { list, cidr, path } of networksOf(cluster)) {
        const fault = cidrFault(cidr) ?? (list === "serviceNetwork" ? serviceFault(cidr) : undefined);
        if (fault) yield [path, `${quote(cidr)} ${fault}`];
      }
    },
  ),
  onCluster(
    info(
      "overlap",
      "error",
      "Machines, services, pods and the network plugin each need ranges of their own.",
      "Choose another range.",
    ),
    function* (cluster) {
      const { networkType, ovnKubernetesConfig } = cluster.config.networking;
      const join = ovnKubernetesConfig?.ipv4?.internalJoinSubnet;
      const moved = join
        ? [{ cidr: join, path: ["networking", "ovnKubernetesConfig", "ipv4", "internalJoinSubnet"] }]
        : [];
      const networks = [...networksOf(cluster), ...moved];
      for (const [inner, outer] of overlapsAmong(networks)) yield overlapFlaw(cluster, inner, outer);
      for (const { cidr, path } of moved.filter((each) => cidrFault(each.cidr)))
        yield [path, `${quote(cidr)} ${cidrFault(cidr)}`];
      for (const { cidr, path } of networkType === "OVNKubernetes" ? networks : []) {
        const reserved = [...OVN_RANGES, ...(join ? [] : [JOIN_SUBNET])].find((range) => rangesOverlap(cidr, range));
        if (reserved) yield [path, `${cidr} overlaps ${reserved}, which OVNKubernetes uses itself`];
      }
    },
  ),
  onCluster(
    info(
      "docker-bridge",
      "warning",
      "Hosts that run Docker cannot reach this range, and old releases refuse it.",
      "Choose another range.",
    ),
    function* (cluster) {
      for (const { cidr, path } of networksOf(cluster).filter((each) => rangesOverlap(each.cidr, DOCKER_BRIDGE)))
        yield [path, `${cidr} overlaps Docker's bridge, ${DOCKER_BRIDGE}`];
    },
  ),
  onCluster(
    info(
      "host-prefix",
      "error",
      "Each node gets one subnet of the pod network.",
      "Use a larger pod network, or a longer hostPrefix.",
    ),
    (cluster) => [...prefixFlaws(cluster), ...capacityFlaws(cluster), ...joinSubnetFlaws(cluster)],
  ),
  onCluster(
    info(
      "mtu",
      "error",
      "The installer sets the MTU only for OVNKubernetes on aws.",
      "Remove the field, or give 1000 to 8901.",
    ),
    function* ({ config: { networking }, platform }) {
      const [mtu, path] = [networking.clusterNetworkMTU, ["networking", "clusterNetworkMTU"]];
      if (mtu && (platform !== "aws" || networking.networkType !== "OVNKubernetes"))
        yield [path, "works only on aws, with OVNKubernetes"];
      else if (mtu && (mtu < 1000 || mtu > 8901)) yield [path, `must be from 1000 to 8901, not ${mtu}`];
    },
  ),
  onCluster(
    info(
      "old-network-type",
      "warning",
      "Current releases refuse OpenShiftSDN and Kuryr. Older ones accept them.",
      "Use OVNKubernetes, unless the release is old.",
    ),
    function* (cluster) {
      const [{ networkType }, path] = [cluster.config.networking, ["networking", "networkType"]];
      if (networkType === "OpenShiftSDN" || networkType === "Kuryr")
        yield [
          path,
          `is ${cluster.isWritten(path) ? "" : "taken to be "}${networkType}, which current releases refuse`,
        ];
    },
  ),
];

export function cidrFault(cidr: string): string | undefined {
  const range = parseRange(cidr);
  if (!range) return "is not a CIDR";
  if (canonicalAddress(cidr.split("/")[0] ?? "") !== range.network)
    return `has host bits set; its network is ${range.network}/${range.bits}`;
  return ["0.0.0.0", "::"].includes(range.network) ? "starts at the unspecified address" : undefined;
}

function serviceFault(cidr: string): string | undefined {
  const least = cidr.includes(":") ? 108 : 12;
  return (parseRange(cidr)?.bits ?? least) < least ? `is too large for services: the limit is /${least}` : undefined;
}

function podNetworks({ config }: Cluster) {
  return config.networking.clusterNetwork.flatMap(({ cidr, hostPrefix = 0 }, index) => {
    const range = parseRange(cidr);
    return range ? { ...range, cidr, hostPrefix, path: ["networking", "clusterNetwork", index, "hostPrefix"] } : [];
  });
}

function* prefixFlaws(cluster: Cluster): Iterable<Flaw> {
  const networks = podNetworks(cluster);
  const first = networks.find(({ isIPv6, hostPrefix }) => !isIPv6 && hostPrefix)?.hostPrefix;
  for (const { cidr, bits, isIPv6, hostPrefix, path } of networks) {
    const faults = [
      hostPrefix < bits && `which is larger than its network, ${cidr}`,
      isIPv6 ? hostPrefix !== 64 && "and IPv6 needs /64" : hostPrefix > 32 && "and an IPv4 prefix is at most /32",
      !isIPv6 && hostPrefix !== first && `but the first IPv4 entry gives a /${first}`,
    ];
    const fault = faults.find(Boolean);
    if (hostPrefix !== 0 && fault) yield [path, `gives each node a /${hostPrefix}, ${fault}`];
    if (hostPrefix === 0 && cluster.config.networking.networkType === "OVNKubernetes")
      yield [path, "is required with OVNKubernetes", { fix: "Add hostPrefix: 23, or 64 for IPv6." }];
  }
}

function* capacityFlaws(cluster: Cluster): Iterable<Flaw> {
  const nodes = cluster.pools.reduce((sum, { replicas }) => sum + replicas, 0);
  for (const networks of groupBy(podNetworks(cluster), ({ isIPv6 }) => isIPv6).values()) {
    if (networks.some(({ bits, hostPrefix }) => hostPrefix < bits)) continue;
    const room = networks.reduce((sum, { bits, hostPrefix }) => sum + 2 ** (hostPrefix - bits), 0);
    if (room >= nodes) continue;
    const [{ path }] = networks;
    if (cluster.isWritten(path))
      yield [path, `leaves room for ${count(room, "node")} in the pod network, and the cluster has ${nodes} nodes`];
    else
      yield [
        [...cluster.worker.path, "replicas"],
        `makes ${nodes} nodes, and the default clusterNetwork has room for ${room}`,
      ];
  }
}

/** Each node that the pod network has room for gets an address in OVNKubernetes' join subnet. */
function* joinSubnetFlaws(cluster: Cluster): Iterable<Flaw> {
  const { networkType, ovnKubernetesConfig } = cluster.config.networking;
  const path = ["networking", "ovnKubernetesConfig"];
  if (ovnKubernetesConfig && networkType !== "OVNKubernetes")
    yield [path, `cannot be used with ${networkType}`, { fix: "Remove it." }];
  const join = parseRange(ovnKubernetesConfig?.ipv4?.internalJoinSubnet ?? "");
  if (!join || join.isIPv6) return;
  const networks = podNetworks(cluster).filter(({ isIPv6 }) => !isIPv6);
  const nodes = networks.reduce((sum, { bits, hostPrefix }) => sum + 2 ** (hostPrefix - bits), 0);
  const reserved = 3;
  if (nodes >= 2 ** (32 - join.bits) - reserved)
    yield [
      [...path, "ipv4", "internalJoinSubnet"],
      `is too small for the ${nodes} nodes that clusterNetwork has room for`,
      { fix: "Use a larger range." },
    ];
}
