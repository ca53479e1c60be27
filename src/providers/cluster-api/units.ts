// Forms one unit from each Cluster and the objects that belong to it.

import { always, collect, groupBy, memoized } from "../../lib/collections.ts";
import type { Manifest, Manifests } from "../../model/document.ts";
import { memoizedWithLookups } from "../../model/memoized-lookups.ts";
import type { Unit } from "../../model/unit.ts";
import { unitsByLinks } from "../shared/grouping.ts";
import { CLUSTER, CLUSTER_PARTS } from "./kinds.ts";
import { machinesOf } from "./machines.ts";
import { clusterIdOf, referredIds } from "./references.ts";

/** While a cluster is unchanged, it is the very same unit, so that a pass need not look at it. */
const unitOf = memoizedWithLookups((members: readonly [Manifest, ...Manifest[]], free): Unit => {
  const [root] = members;
  return { name: root.id, provider: "cluster-api", members, machines: always(machinesOf(root, members, free)) };
});

/** A cluster with its control plane, infrastructure, workers and their templates. A class belongs to no cluster. */
export const units = memoized((free: Manifests): readonly Unit[] => {
  const parts = groupBy(collect(CLUSTER_PARTS, free.ofKind), ({ object }) => clusterIdOf(object));
  const formed = unitsByLinks("cluster-api", free.ofKind(CLUSTER), free, ({ id, object }) => [
    ...referredIds(object),
    ...(parts.get(id) ?? []).map((part) => part.id),
  ]);
  return formed.map(({ members }) => unitOf(members, free));
});
