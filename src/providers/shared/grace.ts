// Gives a controller time to act on an edit, where no field shows whether it has.

import { type Json, stringAt, valueAt } from "../../lib/json.ts";
import { FIELD_MANAGER, type KubeObject } from "../../lib/kube/object.ts";
import { type Health, progressing } from "../../model/unit.ts";

export const GRACE_MS = 30_000;

/** When we last wrote an object whose spec has changed since its creation. */
export function editTimes(object: KubeObject): number[] {
  return writeTimes(object, (entry) => stringAt(entry, "manager") === FIELD_MANAGER);
}

/** When an edited object's controller last wrote its status. Only then may the next controller go on. */
export function reactionTimes(object: KubeObject): number[] {
  return writeTimes(object, (entry) => valueAt(entry, "subresource") === "status");
}

function writeTimes({ metadata }: KubeObject, matches: (entry: Json) => boolean): number[] {
  if (metadata.generation === 1) return [];
  return (metadata.managedFields ?? []).filter(matches).flatMap(({ time }) => Date.parse(time ?? "") || []);
}

/** The end of a period that starts at the latest of these times. Undefined if it is over. */
export function grace(times: readonly number[], periodMs: number, now: Date): Date | undefined {
  // A time far ahead comes from a wrong clock, and must not hold the cluster up until then.
  const recent = times.filter((time) => Math.abs(now.getTime() - time) < periodMs);
  return recent.length > 0 ? new Date(Math.max(...recent) + periodMs) : undefined;
}

export function waiting(message: string, until: Date): Health {
  return { ...progressing(message), until };
}
