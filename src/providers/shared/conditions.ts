// Asks which conditions of a live object are true.

import { type Condition, conditionOf } from "../../lib/kube/conditions.ts";
import type { KubeObject } from "../../lib/kube/object.ts";

export function isTrue(object: KubeObject, type: string): boolean {
  return conditionOf(object, type)?.status === "True";
}

/** The first of these conditions that is true. */
export function firstTrue(object: KubeObject, ...types: readonly string[]): Condition | undefined {
  return types.map((type) => conditionOf(object, type)).find((condition) => condition?.status === "True");
}
