// Checks install-configs against each other, and against Hive's objects.

import { repeats } from "../../../lib/collections.ts";
import { canonicalAddress, canonicalMac } from "../../../lib/ip.ts";
import { type Path, stringAt, valueAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { idOf } from "../../../lib/kube/object.ts";
import type { Manifests } from "../../../model/document.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { type Cluster, clustersIn } from "../clusters.ts";
import { HIVE_POOL } from "../kinds.ts";
import { ownObjects } from "../render.ts";
import { info, inSite } from "./define.ts";
import { hostsOf } from "./hosts.ts";
import { VIP_LISTS } from "./vips.ts";

interface Claim {
  cluster: Cluster;
  key: string | undefined;
  what: string;
  path: Path;
}

function* clashes(manifests: Manifests, claimsOf: (cluster: Cluster) => Omit<Claim, "cluster">[]): Iterable<Problem> {
  const claims = clustersIn(manifests).flatMap((cluster) => claimsOf(cluster).map((claim) => ({ ...claim, cluster })));
  for (const [{ cluster, what, path }, first] of repeats(claims, ({ key }) => key)) {
    if (cluster !== first.cluster)
      yield {
        at: cluster.at(path),
        related: [first.cluster.at(first.path)],
        message: `${what} is also that of cluster ${first.cluster.name} in ${first.cluster.manifest.file}`,
      };
  }
}

function addressClaims(cluster: Cluster): Omit<Claim, "cluster">[] {
  const fields = ["/apiFloatingIP", "/ingressFloatingIP", ...VIP_LISTS.map((list) => `/${list}/*`)];
  const addresses = findFields(cluster.site, fields).map((path) => ({
    address: String(valueAt(cluster.site, ...path)),
    path: inSite(cluster, ...path),
  }));
  return [
    ...addresses
      .filter(({ path }) => cluster.isWritten(path))
      .map(({ address, path }) => ({
        key: canonicalAddress(address),
        what: `${cluster.field(path)} ${address}`,
        path,
      })),
    ...hostsOf(cluster).map(({ name, bmc }, index) => ({
      key: bmc.address,
      what: `the BMC address of host ${name}`,
      path: inSite(cluster, "hosts", index, "bmc", "address"),
    })),
  ];
}

export const fleetRules: Rule[] = [
  {
    ...info(
      "duplicate",
      "error",
      "Two clusters cannot share a domain, a ClusterDeployment or a server.",
      "Change one of the two.",
    ),
    fleet: (manifests) =>
      clashes(manifests, (cluster) => [
        { key: cluster.domain, what: `the cluster domain ${cluster.domain}`, path: ["metadata", "name"] },
        ...hostsOf(cluster).map(({ bootMACAddress: mac }, index) => ({
          key: canonicalMac(mac),
          what: `the boot MAC ${mac}`,
          path: inSite(cluster, "hosts", index, "bootMACAddress"),
        })),
      ]),
    *target(manifests) {
      for (const cluster of clustersIn(manifests).filter(({ isApplied }) => isApplied)) {
        for (const rival of ownObjects(cluster).flatMap((object) => manifests.get(idOf(object)) ?? []))
          yield {
            at: cluster.at(["metadata", "name"]),
            related: [rival.document.locate(["metadata", "name"])],
            message: `${rival.id} is defined twice: by this install-config, and in ${rival.file}`,
          };
      }
    },
  },
  {
    ...info(
      "shared-address",
      "warning",
      "Separate sites may reuse private addresses. In one network, they would clash.",
      "Change one of the two, unless their networks are apart.",
    ),
    fleet: (manifests) => clashes(manifests, addressClaims),
  },
  {
    ...info(
      "nested-domain",
      "warning",
      "Every name under a cluster's apps domain leads to that cluster's ingress.",
      "Choose another baseDomain.",
    ),
    *fleet(manifests) {
      const byApps = new Map(clustersIn(manifests).map((cluster) => [`apps.${cluster.domain}`, cluster]));
      for (const { domain, at } of byApps.values()) {
        const outer = domain
          .split(".")
          .map((_, index, labels) => byApps.get(labels.slice(index).join(".")))
          .find(Boolean);
        if (outer)
          yield {
            at: at(["baseDomain"]),
            related: [outer.at(["baseDomain"])],
            message: `the cluster domain ${domain} lies inside apps.${outer.domain}`,
          };
      }
    },
  },
  {
    ...info(
      "machine-pool",
      "error",
      "Hive refuses a MachinePool for the control plane, or under another name.",
      "Name it <ClusterDeployment>-<pool>.",
    ),
    kinds: [HIVE_POOL],
    *object({ object, document }) {
      const [deployment, pool] = [
        stringAt(object, "spec", "clusterDeploymentRef", "name"),
        stringAt(object, "spec", "name"),
      ];
      if (pool === "master")
        yield {
          at: document.locate(["spec", "name"]),
          message: "a MachinePool cannot be the pool master",
          fix: "Remove the file.",
        };
      else if (deployment && pool && object.metadata.name !== `${deployment}-${pool}`)
        yield {
          at: document.locate(["metadata", "name"]),
          message: `the MachinePool's name must be ${deployment}-${pool}`,
        };
    },
  },
];
