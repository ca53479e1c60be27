// Sorts servers and clusters into pools, one for each management cluster.

import { posix } from "node:path";
import { groupBy, lazy, remember } from "../../lib/collections.ts";
import type { LabelSelector } from "../../lib/kube/selector.ts";
import type { Manifest, Manifests } from "../../model/document.ts";
import type { TargetConfig } from "../../model/fleet.ts";
import type { Pool } from "../../model/machines.ts";
import { foldersAbove } from "../../model/snapshot.ts";
import { type Cluster, clustersIn, type Group, matchesAny, termsOf } from "./clusters.ts";
import { BMC_MACHINE, EKSA_KINDS, HARDWARE } from "./kinds.ts";
import { type Allocation, allocate } from "./matching.ts";
import { outOfService } from "./servers.ts";

export interface Claim {
  cluster: Cluster;
  group: Group;
  count: number;
  candidates: ReadonlySet<number>;
}

/** All the hardware of one management cluster, and the clusters that draw on it. */
export interface ServerPool {
  name: string;
  servers: Manifest[];
  bmcs: Manifest[];
  clusters: Cluster[];
  /** The servers that match any of some selectors, by index. */
  matching(terms: readonly LabelSelector[]): ReadonlySet<number>;
  /** One for each group whose machine config is known. */
  claims(): Claim[];
  allocation(): Allocation;
}

export interface Pools {
  pools: ServerPool[];
  /** By file. Empty on a declared target, which is one pool. */
  sites: ReadonlyMap<string, string>;
  /** The hardware files that could belong to more than one management cluster. */
  ambiguous: Map<string, string[]>;
}

const known = new WeakMap<Manifests, Pools>();

export function poolsIn(manifests: Manifests, target: TargetConfig): Pools {
  return remember(known, manifests, () => {
    const clusters = clustersIn(manifests);
    const [servers, bmcs] = [manifests.ofKind(HARDWARE), manifests.ofKind(BMC_MACHINE)];
    const files = new Set(
      [...servers, ...bmcs, ...EKSA_KINDS.flatMap((kind) => manifests.ofKind(kind))].map(({ file }) => file),
    );
    const managersOf = target.declared ? () => [clusters[0]?.management ?? target.name] : managerFinder(clusters);
    const sites = new Map([...files].map((file) => [file, managersOf(file)[0] ?? ""]));
    const siteOf = ({ file }: Manifest) => sites.get(file) ?? "";
    const serversOf = groupBy(servers, siteOf);
    const bmcsOf = groupBy(bmcs, siteOf);
    const clustersOf = groupBy(clusters, ({ management, manifest }) =>
      target.declared ? siteOf(manifest) : management,
    );
    const names = new Set([...serversOf.keys(), ...clustersOf.keys()]);
    const unclear = [...new Set(servers.map(({ file }) => file))].filter((file) => managersOf(file).length > 1);
    return {
      pools: [...names].map((name) =>
        createPool({
          name,
          servers: serversOf.get(name) ?? [],
          bmcs: bmcsOf.get(name) ?? [],
          clusters: clustersOf.get(name) ?? [],
        }),
      ),
      sites: target.declared ? new Map() : sites,
      ambiguous: new Map(unclear.map((file) => [file, managersOf(file)])),
    };
  });
}

/**
 * Returns a function that names the management clusters that a file may belong to: those in the nearest folder that
 * has a cluster below it. With no cluster at all, each folder is a pool.
 */
function managerFinder(clusters: readonly Cluster[]): (file: string) => string[] {
  const below = new Map<string, Set<string>>();
  for (const { manifest, management } of clusters) {
    for (const place of [manifest.file, ...foldersAbove(manifest.file)])
      remember(below, place, () => new Set()).add(management);
  }
  return (file) => {
    const managers = [file, ...foldersAbove(file)].map((place) => below.get(place)).find(Boolean);
    return managers ? [...managers] : [`${posix.dirname(file)}/`];
  };
}

function createPool(parts: Pick<ServerPool, "name" | "servers" | "bmcs" | "clusters">): ServerPool {
  const { servers, clusters } = parts;
  const matches = new Map<string, Set<number>>();
  const indexesMatching = (terms: readonly LabelSelector[]) =>
    new Set([...servers.keys()].filter((index) => matchesAny(terms, (servers[index] as Manifest).object)));
  const matching = (terms: readonly LabelSelector[]) =>
    remember(matches, JSON.stringify(terms), () => indexesMatching(terms));
  const claims = lazy(() =>
    clusters.flatMap((cluster) =>
      cluster.groups.flatMap((group) =>
        group.machine
          ? { cluster, group, count: Math.max(0, group.count), candidates: matching(termsOf(group.machine.spec)) }
          : [],
      ),
    ),
  );
  return { ...parts, matching, claims, allocation: lazy(() => allocate(claims(), servers.length)) };
}

export function claimName({ cluster, group }: Claim): string {
  return `${cluster.name}/${group.name}`;
}

export function poolReports(manifests: Manifests, target: TargetConfig): Pool[] {
  const stocked = poolsIn(manifests, target).pools.filter(({ servers }) => servers.length > 0);
  return stocked.map(({ name, servers, claims, allocation }) => ({
    name,
    servers: servers.length,
    used: allocation().filled.reduce((sum, count) => sum + count, 0),
    spares: claims().map((claim, index) => ({ group: claimName(claim), spare: allocation().spare(index) })),
    racks: [...groupBy(servers, rackOf)].map(([rack, members]) => ({ name: rack, servers: members.map(nameOf) })),
    outOfService: servers.filter(({ object }) => outOfService(object) !== undefined).map(nameOf),
    claimable: servers.filter((_, index) => claims().some(({ candidates }) => candidates.has(index))).map(nameOf),
  }));
}

function nameOf({ object }: Manifest): string {
  return object.metadata.name;
}

/** The label may have a prefix, as `example.com/rack` does. A value that is encrypted in git must not be published. */
function rackOf({ object, document }: Manifest): string {
  const labels = Object.entries(document.encryption ? {} : (object.metadata.labels ?? {}));
  return labels.find(([key]) => key === "rack" || key.endsWith("/rack"))?.[1] ?? "";
}
