import { SUSPEND_ANNOTATION } from "../lib/kube/object.ts";
import { formatTime } from "../lib/time.ts";
import type { Live } from "../model/backend.ts";
import { presentObject } from "../model/backend.ts";
import type { Stop } from "../model/step.ts";
import type { Health, Unit } from "../model/unit.ts";
import { progressing, rootOf } from "../model/unit.ts";
import type { PlanInput } from "./input.ts";

export type Delay = Pick<Stop, "reason" | "until">;

/** The hot-fix annotation on any of a unit's live objects. A time that cannot be read suspends too. */
export function suspension(ids: Iterable<string>, live: Live, now: Date): Delay | undefined {
  for (const id of ids) {
    const text = presentObject(live.get(id))?.metadata.annotations?.[SUSPEND_ANNOTATION];
    if (text === undefined) continue;
    const until = new Date(/^\d{4}-\d\d-\d\dT.*(?:Z|[+-]\d\d:\d\d)$/i.test(text) ? text : Number.NaN);
    if (Number.isNaN(until.getTime()))
      return {
        reason: `It is left alone: ${SUSPEND_ANNOTATION} on ${id} is not a time such as 2030-01-31T06:00:00Z. Correct or remove it.`,
      };
    if (until > now)
      return { reason: `It is left alone until ${formatTime(until)}, as ${SUSPEND_ANNOTATION} on ${id} asks.`, until };
  }
  return undefined;
}

export function healthOf({ live, providers }: PlanInput, unit: Unit, stops: readonly Stop[], now: Date): Health {
  const observed = live.get(rootOf(unit), unit.members[0].object.apiVersion);
  if (observed.state === "unknown") return { health: "unknown", message: observed.cause };
  const root = presentObject(observed);
  const stop =
    stops.find(({ action }) => action === "fail") ?? stops.find(({ action }) => action !== "wait") ?? stops[0];
  if (stop && root?.metadata.deletionTimestamp) return { health: "deleting", message: stop.reason };
  const suspended = suspension(
    unit.members.map(({ id }) => id),
    live,
    now,
  );
  if (suspended) return { health: "suspended", message: suspended.reason };
  const provider = providers.find(({ name }) => name === unit.provider);
  const own = root ? provider?.health(root, unit, live, now) : progressing("it does not exist yet");
  if (stop?.action === "wait" && !root) return progressing(stop.reason);
  if (!stop || stop.action === "wait") return own ?? { health: "unknown", message: "" };
  if (stop.action === "fail") return { ...own, health: "failed", message: stop.reason };
  return { ...own, health: own?.health === "suspended" ? "suspended" : "blocked", message: stop.reason };
}
