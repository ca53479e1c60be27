// Reads the conditions of a Cluster API object, in either API version.

import { listAt } from "../../lib/json.ts";
import type { Condition } from "../../lib/kube/conditions.ts";
import type { KubeObject } from "../../lib/kube/object.ts";

/** Newer servers keep the new conditions apart when an object is read as v1beta1. */
export function conditionsOf(object: KubeObject): Condition[] {
  const newer = listAt(object, "status", "v1beta2", "conditions");
  return (newer.length > 0 ? newer : listAt(object, "status", "conditions")) as unknown as Condition[];
}

export function findCondition(object: KubeObject, type: string): Condition | undefined {
  return conditionsOf(object).find((condition) => condition.type === type);
}
