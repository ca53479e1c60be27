// The health of a unit: what its provider says, overruled by whatever keeps the unit from being applied.

import { SUSPEND_ANNOTATION } from "../lib/kube/object.ts";
import { formatTime } from "../lib/time.ts";
import { type Live, presentObject } from "../model/backend.ts";
import type { Stop } from "../model/step.ts";
import { type Health, progressing, rootOf, type Unit } from "../model/unit.ts";
import type { PlanInput } from "./input.ts";
import { hasRun, healthAfterRun } from "./one-off.ts";

/** Why a write waits, and until when if that is known. */
export type Delay = Pick<Stop, "reason" | "until">;

/** A date and a time with its zone. Without a zone, the time would depend on where the daemon runs. */
const TIME_WITH_ZONE = /^\d{4}-\d\d-\d\dT.*(?:Z|[+-]\d\d:\d\d)$/i;

/** Looks for the hot-fix annotation on these live objects. A time that cannot be read suspends too. */
export function suspension(ids: Iterable<string>, live: Live, now: Date): Delay | undefined {
  for (const id of ids) {
    const text = presentObject(live.get(id))?.metadata.annotations?.[SUSPEND_ANNOTATION];
    if (text === undefined) continue;
    const until = new Date(text);
    if (!TIME_WITH_ZONE.test(text) || Number.isNaN(until.getTime())) {
      return {
        reason: `It is left alone: ${SUSPEND_ANNOTATION} on ${id} is not a time such as 2030-01-31T06:00:00Z. Correct or remove it.`,
      };
    }
    if (until > now) {
      return { reason: `It is left alone until ${formatTime(until)}, as ${SUSPEND_ANNOTATION} on ${id} asks.`, until };
    }
  }
  return undefined;
}

/** `stops` are those of the unit's members. */
export function healthOf(input: PlanInput, unit: Unit, stops: readonly Stop[], now: Date): Health {
  const { live, providers } = input;
  const observed = live.get(rootOf(unit), unit.members[0].object.apiVersion);
  if (observed.state === "unknown") return { health: "unknown", message: observed.cause };
  const root = presentObject(observed);
  const stop = mostSerious(stops);
  if (stop && root?.metadata.deletionTimestamp) return { health: "deleting", message: stop.reason };

  const memberIds = unit.members.map(({ id }) => id);
  const suspended = suspension(memberIds, live, now);
  if (suspended) return { health: "suspended", message: suspended.reason };

  if (!root && stop?.action === "wait") return progressing(stop.reason);
  if (!root && !stop && hasRun(input, unit.members[0])) return healthAfterRun(input, unit.members[0]);
  const provider = providers.find(({ name }) => name === unit.provider);
  const reported = root ? provider?.health(root, unit, live, now) : progressing("it does not exist yet");
  if (!stop || stop.action === "wait") return reported ?? { health: "unknown", message: "" };
  if (stop.action === "fail") return { ...reported, health: "failed", message: stop.reason };
  return { ...reported, health: reported?.health === "suspended" ? "suspended" : "blocked", message: stop.reason };
}

/** A failure comes before a hold or a block, and those come before a wait. */
function mostSerious(stops: readonly Stop[]): Stop | undefined {
  return stops.find(({ action }) => action === "fail") ?? stops.find(({ action }) => action !== "wait") ?? stops[0];
}
