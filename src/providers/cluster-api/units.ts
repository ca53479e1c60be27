import { groupBy } from "../../model/collections.ts";
import type { Manifests } from "../../model/document.ts";
import { unitsByLinks } from "../../model/grouping.ts";
import { stringAt } from "../../model/json.ts";
import { formatId, type KubeObject } from "../../model/object.ts";
import type { Unit } from "../../model/unit.ts";
import { CLUSTER, CLUSTER_PARTS } from "./kinds.ts";
import { referredIds } from "./references.ts";

export function clusterIdOf(part: KubeObject): string {
  const name = stringAt(part, "spec", "clusterName") ?? "";
  return formatId({ kind: CLUSTER, namespace: part.metadata.namespace, name });
}

/** A cluster with its control plane, infrastructure, workers and their templates. */
export function units(free: Manifests): Unit[] {
  const parts = groupBy(
    CLUSTER_PARTS.flatMap((kind) => free.ofKind(kind)),
    ({ object }) => clusterIdOf(object),
  );
  return unitsByLinks("cluster-api", free.ofKind(CLUSTER), free, ({ id, object }) => [
    ...referredIds(object),
    ...(parts.get(id) ?? []).map((part) => part.id),
  ]);
}
