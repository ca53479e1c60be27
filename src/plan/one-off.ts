// An object such as a Job runs once for each change in git. It is not created again when it has been cleaned up.

import { kindOfId } from "../lib/kube/object.ts";
import { presentObject } from "../model/backend.ts";
import type { Entry } from "../model/inventory.ts";
import { type Health, type Member, READY } from "../model/unit.ts";
import type { PlanInput } from "./input.ts";

/** Whether an absent object has had its run. One that deletes itself may finish and go between two passes. */
export function hasRun({ inventory, traits }: PlanInput, { id, object }: Member): boolean {
  const oneOff = traits.of(kindOfId(id)).oneOff;
  const entry = inventory?.entries.get(id);
  if (!oneOff || !entry?.settled) return false;
  return entry.finished !== undefined || oneOff.deletesItself(object);
}

/** How an object ended, for the inventory. */
export function outcomeOf({ inventory, traits, live }: PlanInput, id: string): Entry["finished"] {
  const oneOff = traits.of(kindOfId(id)).oneOff;
  if (!oneOff) return undefined;
  const object = presentObject(live.get(id));
  return object ? oneOff.outcome(object) : inventory?.entries.get(id)?.finished;
}

export function healthAfterRun(input: PlanInput, { id }: Member): Health {
  switch (outcomeOf(input, id)) {
    case "complete":
      return READY;
    case "failed":
      return { health: "failed", message: "it failed, and has been deleted. Change it in git to run it again" };
    case undefined:
      return {
        health: "unknown",
        message: "it was deleted before its result was seen. Change it in git to run it again",
      };
  }
}
