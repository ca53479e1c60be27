// Pairs each topology cluster and its parts with their earlier selves, for the rules on a change.

import type { Manifests } from "../../../model/document.ts";
import { findShaped } from "../shape.ts";
import { partsOf, type TopologyCluster, topologyClusters, topologyOf } from "../topology.ts";
import type { ClusterSpec } from "../types.ts";

/** The clusters that have a topology in both revisions. */
export function* keptTopologies(
  manifests: Manifests,
  before: Manifests,
): Iterable<[now: TopologyCluster, old: TopologyCluster]> {
  for (const now of topologyClusters(manifests)) {
    const cluster = findShaped<ClusterSpec>(before, now.cluster.id);
    const old = cluster && topologyOf(cluster, before);
    if (old) yield [now, old];
  }
}

export function keptParts(manifests: Manifests, before: Manifests) {
  return [...keptTopologies(manifests, before)].flatMap(([now, old]) => pairedParts(now, old));
}

/** The control plane and the pools that a cluster has in both revisions. */
export function pairedParts(now: TopologyCluster, old: TopologyCluster) {
  return partsOf(now).flatMap((part) => {
    const was = partsOf(old).find(({ role, name }) => role === part.role && name === part.name);
    return was ? { cluster: now.cluster, part, was } : [];
  });
}
