import { conditionOf, explain, isStale } from "../../model/conditions.ts";
import type { KubeObject } from "../../model/object.ts";
import { type Health, progressing, READY } from "../../model/unit.ts";

export function health(cluster: KubeObject): Health {
  const condition = conditionOf(cluster, "Available") ?? conditionOf(cluster, "Ready");
  if (!condition || isStale(cluster)) return progressing("waiting for Cluster API");
  return condition.status === "True" ? READY : progressing(explain(condition));
}
