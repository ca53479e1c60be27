import { listAt, numberAt, stringAt } from "../json.ts";
import type { KubeObject } from "./object.ts";

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  severity?: string;
  observedGeneration?: number;
}

export function conditionOf(object: KubeObject, type: string): Condition | undefined {
  return listAt(object, "status", "conditions").find((each) => stringAt(each, "type") === type) as
    | Condition
    | undefined;
}

export function explain(condition: Condition): string {
  return condition.message || condition.reason || `${condition.type} is ${condition.status}`;
}

/** The status describes an older spec, so whatever it says is out of date. */
export function isStale(object: KubeObject, observed = numberAt(object, "status", "observedGeneration")): boolean {
  return observed !== undefined && observed < (object.metadata.generation ?? 0);
}
