import { groupBy, lazy } from "../../lib/collections.ts";
import type { Manifests } from "../../model/document.ts";
import type { Unit } from "../../model/unit.ts";
import { unitsByLinks } from "../shared/grouping.ts";
import { CLUSTER, CLUSTER_PARTS } from "./kinds.ts";
import { machinesOf } from "./machines.ts";
import { clusterIdOf, referredIds } from "./references.ts";

/** A cluster with its control plane, infrastructure, workers and their templates. A class belongs to no cluster. */
export function units(free: Manifests): Unit[] {
  const parts = groupBy(
    CLUSTER_PARTS.flatMap((kind) => free.ofKind(kind)),
    ({ object }) => clusterIdOf(object),
  );
  const formed = unitsByLinks("cluster-api", free.ofKind(CLUSTER), free, ({ id, object }) => [
    ...referredIds(object),
    ...(parts.get(id) ?? []).map((part) => part.id),
  ]);
  return formed.map((unit) => ({ ...unit, machines: lazy(() => machinesOf(unit.members[0], unit.members, free)) }));
}
