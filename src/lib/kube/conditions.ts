// Reads the conditions in the status of a Kubernetes object.

import { listAt, numberAt, stringAt } from "../json.ts";
import type { KubeObject } from "./object.ts";

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  severity?: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}

export function conditionOf(object: KubeObject, type: string): Condition | undefined {
  const conditions = listAt(object, "status", "conditions");
  return conditions.find((condition) => stringAt(condition, "type") === type) as Condition | undefined;
}

/** Returns the most informative text that a condition has. Cluster API writes nested lists, which become one line. */
export function explain(condition: Condition): string {
  const message = String(condition.message ?? "")
    .replace(/^\* /, "")
    .replace(/(:?)\n\s*\* /g, (_, colon) => (colon ? ": " : "; "));
  return message || condition.reason || `${condition.type} is ${condition.status}`;
}

/** Tells whether the status describes an older generation of the spec, and so is out of date. */
export function isStale(object: KubeObject, observed = numberAt(object, "status", "observedGeneration")): boolean {
  return observed !== undefined && observed < (object.metadata.generation ?? 0);
}
