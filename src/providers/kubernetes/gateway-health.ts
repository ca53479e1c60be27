// The health of the Gateway API's kinds. None of them has a Ready condition.

import { type Json, listAt, stringAt } from "../../lib/json.ts";
import { type Condition, explain, isStale } from "../../lib/kube/conditions.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { type Health, progressing, READY } from "../../model/unit.ts";

export const GATEWAY_GROUPS = ["gateway.networking.k8s.io", "gateway.networking.x-k8s.io"];

/** One set of conditions: the object's own, a listener's, or what one Gateway says of a route. */
interface Report {
  about: string;
  conditions: readonly Condition[];
}

/** These must be true. */
const NEEDED = ["Accepted", "ResolvedRefs", "Programmed"];
/** These must not be. */
const FAULTS = ["Conflicted", "PartiallyInvalid"];
/** A condition that is false for one of these reasons only needs time. */
const PASSING_REASONS = ["Pending", "Waiting", "AddressNotAssigned", "NotReconciled"];

/** Undefined if no controller has reported on it in the API's own way. */
export function gatewayHealth(object: KubeObject): Health | undefined {
  const reports = reportsOf(object).filter(({ conditions }) => conditions.some(({ type }) => NEEDED.includes(type)));
  if (reports.length === 0) return undefined;
  const verdicts = reports.flatMap(({ about, conditions }) =>
    conditions.flatMap((condition) => verdictOn(object, condition, about) ?? []),
  );
  return verdicts.find(({ health }) => health === "degraded") ?? verdicts[0] ?? READY;
}

function reportsOf(object: KubeObject): Report[] {
  const report = (holder: Json | undefined, about: string): Report => ({
    about,
    conditions: listAt(holder, "conditions") as unknown as Condition[],
  });
  const under = (field: string, noun: string, ...namePath: string[]) =>
    listAt(object, "status", field).map((each) => report(each, `${noun} ${stringAt(each, ...namePath)}: `));
  return [
    report(object.status, ""),
    ...under("listeners", "listener", "name"),
    ...under("parents", "parent", "parentRef", "name"),
    ...under("ancestors", "ancestor", "ancestorRef", "name"),
  ];
}

function verdictOn(object: KubeObject, condition: Condition, about: string): Health | undefined {
  const { type, status, reason = "", observedGeneration } = condition;
  if (!NEEDED.includes(type) && !FAULTS.includes(type)) return undefined;
  if (isStale(object, observedGeneration)) return progressing(`${about}waiting for its controller`);
  const isBad = FAULTS.includes(type) ? status === "True" : status !== "True";
  if (!isBad) return undefined;
  const message = about + explain(condition);
  return status === "Unknown" || PASSING_REASONS.includes(reason)
    ? progressing(message)
    : { health: "degraded", message };
}
