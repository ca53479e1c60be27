// Checks the addresses of a pool: its servers, BMCs, endpoints and Tinkerbell.

import { groupBy } from "../../../lib/collections.ts";
import { canonicalAddress, inRange, isAddress, subnetOf } from "../../../lib/ip.ts";
import { numberAt, stringAt } from "../../../lib/json.ts";
import { count } from "../../../lib/text.ts";
import type { Manifest } from "../../../model/document.ts";
import type { Location } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { type Cluster, endpointOf } from "../clusters.ts";
import { HARDWARE } from "../kinds.ts";
import type { ServerPool } from "../pools.ts";
import { error, onPool, warning } from "./define.ts";

const IP = ["spec", "interfaces", 0, "dhcp", "ip"];
const HOST = ["spec", "connection", "host"];
const REDFISH = ["spec", "connection", "providerOptions", "redfish"];

interface Use {
  address: string;
  what: string;
  at(): Location;
  /** BMCs may share a host if this differs. */
  system?: string;
}

function serverUse({ object, document }: Manifest): Use {
  return {
    address: stringAt(object, ...IP, "address") ?? "",
    what: `server ${object.metadata.name}`,
    at: () => document.locate([...IP, "address"]),
  };
}

function bmcUse({ object, document }: Manifest): Use {
  const system = `${numberAt(object, ...REDFISH, "port") ?? 443} ${stringAt(object, ...REDFISH, "systemName")}`;
  return {
    address: stringAt(object, ...HOST) ?? "",
    what: `BMC ${object.metadata.name}`,
    at: () => document.locate(HOST),
    system,
  };
}

function endpointUse(cluster: Cluster): Use {
  return {
    address: endpointOf(cluster),
    what: `the endpoint of ${cluster.name}`,
    at: () => cluster.at("controlPlaneConfiguration", "endpoint", "host"),
  };
}

/** The management cluster's, if that is in the repository. */
function tinkerbellOf({ clusters }: ServerPool) {
  return (
    clusters.find(({ isSelfManaged, datacenter }) => isSelfManaged && datacenter) ??
    clusters.find(({ datacenter }) => datacenter)
  )?.datacenter;
}

/** For each of a cluster's two ranges, the first of the uses that lie in it. */
function* inClusterRanges({ spec, at }: Cluster, uses: readonly Use[]) {
  for (const use of ["pods", "services"] as const) {
    const [range = ""] = spec.clusterNetwork?.[use]?.cidrBlocks ?? [];
    const [first, ...others] = uses.filter(({ address }) => inRange(address, range));
    if (!first) continue;
    const more = others.length > 0 ? `, and ${count(others.length, "other address", "other addresses")}` : "";
    const message = `the ${use.slice(0, -1)} range ${range} covers ${first.address} of ${first.what}${more}`;
    yield { at: at("clusterNetwork", use, "cidrBlocks", 0), message, related: [first.at()] };
  }
}

export const addressRules: Rule[] = [
  onPool(
    error(
      "duplicate-address",
      "Within a pool, servers, BMCs, endpoints and Tinkerbell all need an address of their own.",
      "Change one of the two.",
    ),
    function* (pool) {
      const tinkerbell = tinkerbellOf(pool);
      const shared: Use[] = tinkerbell
        ? [{ address: tinkerbell.spec.tinkerbellIP, what: "the tinkerbellIP", at: () => tinkerbell.at("tinkerbellIP") }]
        : [];
      const endpoints = pool.clusters
        .filter((cluster) => endpointOf(cluster) !== cluster.datacenter?.spec.tinkerbellIP)
        .map(endpointUse);
      const uses = [...pool.servers.map(serverUse), ...pool.bmcs.map(bmcUse), ...shared, ...endpoints].filter(
        ({ address }) => address !== "",
      );
      for (const alike of groupBy(uses, ({ address }) => canonicalAddress(address)).values()) {
        for (const [index, use] of alike.entries()) {
          const first = alike
            .slice(0, index)
            .find(({ system }) => system === undefined || use.system === undefined || system === use.system);
          if (first)
            yield {
              at: use.at(),
              message: `address ${use.address} of ${use.what} is also that of ${first.what}, in pool ${pool.name}`,
              related: [first.at()],
            };
        }
      }
    },
  ),

  onPool(
    error(
      "tinkerbell-address",
      "A workload cluster is installed by the Tinkerbell of its management cluster.",
      "Use the management cluster's tinkerbellIP.",
    ),
    function* (pool) {
      const shared = tinkerbellOf(pool);
      for (const { datacenter, name } of pool.clusters.filter(({ management }) => management === pool.name)) {
        if (!shared || !datacenter || datacenter.spec.tinkerbellIP === shared.spec.tinkerbellIP) continue;
        const message = `tinkerbellIP ${datacenter.spec.tinkerbellIP} of ${name} differs from ${shared.spec.tinkerbellIP}, that of pool ${pool.name}`;
        yield { at: datacenter.at("tinkerbellIP"), message, related: [shared.at("tinkerbellIP")] };
      }
    },
  ),

  {
    ...error(
      "subnet",
      "A server must be able to reach its gateway.",
      "Correct the address, the netmask or the gateway.",
    ),
    kinds: [HARDWARE],
    *object({ object, document }) {
      const [address = "", netmask = "", gateway] = ["address", "netmask", "gateway"].map((field) =>
        stringAt(object, ...IP, field),
      );
      const subnet = subnetOf(address, netmask);
      const [at, name] = [(field: string) => document.locate([...IP, field]), object.metadata.name];
      if (subnet?.reserved.includes(address))
        yield {
          at: at("address"),
          message: `${address} of ${name} is the network or broadcast address of ${subnet.cidr}`,
        };
      if (gateway === address) yield { at: at("gateway"), message: `the gateway of ${name} is its own address` };
      if (subnet && gateway && !inRange(gateway, subnet.cidr))
        yield { at: at("gateway"), message: `gateway ${gateway} of ${name} is outside its subnet ${subnet.cidr}` };
    },
  },

  onPool(
    error(
      "range-covers-servers",
      "Routes for pods or services would swallow the network that the servers are on.",
      "Choose another range.",
    ),
    function* ({ clusters, servers, claims }) {
      for (const cluster of clusters) {
        const own = claims().filter((claim) => claim.cluster === cluster);
        yield* inClusterRanges(
          cluster,
          servers.filter((_, index) => own.some(({ candidates }) => candidates.has(index))).map(serverUse),
        );
      }
    },
  ),

  onPool(
    warning("range-covers-bmcs", "Pods of that cluster could not reach those BMCs.", "Choose another range."),
    ({ clusters, bmcs }) => clusters.flatMap((cluster) => [...inClusterRanges(cluster, bmcs.map(bmcUse))]),
  ),

  onPool(
    warning(
      "endpoint-subnet",
      "The endpoint is announced by ARP, which does not cross a router.",
      "Choose a free address in the control plane servers' subnet.",
    ),
    function* ({ servers, claims }) {
      for (const { cluster, candidates } of claims().filter(({ group }) => group.isControlPlane)) {
        const { address, at } = endpointUse(cluster);
        const subnets = [...candidates]
          .map((index) => servers[index]?.object)
          .map((object) =>
            subnetOf(stringAt(object, ...IP, "address") ?? "", stringAt(object, ...IP, "netmask") ?? ""),
          );
        const other = isAddress(address) && subnets.find((subnet) => subnet && !inRange(address, subnet.cidr));
        if (other)
          yield {
            at: at(),
            message: `the endpoint ${address} is outside the control plane servers' subnet ${other.cidr}`,
          };
      }
    },
  ),
];
