// The health of a unit: what its provider says, and how that combines with whatever keeps the unit from being applied.

import { kindOfId, SUSPEND_ANNOTATION } from "../lib/kube/object.ts";
import { formatTime, parseDuration } from "../lib/time.ts";
import { type Live, presentObject } from "../model/backend.ts";
import type { TargetConfig } from "../model/fleet.ts";
import type { Stop } from "../model/step.ts";
import { type Health, isAiling, progressing, rootOf, type Unit } from "../model/unit.ts";
import type { PlanInput } from "./input.ts";
import { hasRun, healthAfterRun } from "./one-off.ts";

/** Why a write waits, and until when if that is known. */
export type Delay = Pick<Stop, "reason" | "until" | "expedite">;

const NOT_CREATED = progressing("it does not exist yet");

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

/** How a unit is doing on the target, whatever git wants of it. */
export function liveHealth(input: PlanInput, unit: Unit, now: Date): Health {
  const { live, providers } = input;
  const observed = live.get(rootOf(unit), unit.members[0].object.apiVersion);
  if (observed.state === "unknown") return { health: "unknown", message: observed.cause };
  const root = presentObject(observed);
  if (!root) return hasRun(input, unit.members[0]) ? healthAfterRun(input, unit.members[0]) : NOT_CREATED;
  const provider = providers.find(({ name }) => name === unit.provider);
  const reported = provider?.health(root, unit, live, now) ?? { health: "unknown", message: "" };
  return withDeadline(input, unit, reported, now);
}

/** When a cluster that is under way starts to count as failed. */
export function deadlineOf({ rollout }: TargetConfig, startedAt: string | undefined): Date | undefined {
  if (!rollout?.deadline || !startedAt) return undefined;
  return new Date(Date.parse(startedAt) + parseDuration(rollout.deadline));
}

function withDeadline({ target, inventory }: PlanInput, unit: Unit, health: Health, now: Date): Health {
  const deadline = deadlineOf(target, inventory?.entries.get(rootOf(unit))?.startedAt);
  const isUnfinished = health.health === "progressing" || health.health === "degraded";
  if (!deadline || now < deadline || !isUnfinished) return health;
  const message = `${health.message} (still not ready after ${target.rollout?.deadline}, the rollout's deadline)`;
  return { ...health, health: "failed", message };
}

/**
 * The health that reports show. `stops` are those of the unit's members. They never hide that a unit is failed or
 * degraded. Nor do they hide any other health of a running cluster, whose status gives them as `applying`.
 */
export function withStops(input: PlanInput, unit: Unit, own: Health, stops: readonly Stop[]): Health {
  const { live, now, traits } = input;
  const observed = live.get(rootOf(unit), unit.members[0].object.apiVersion);
  if (observed.state === "unknown") return own;
  const root = presentObject(observed);
  const stop = mostSerious(stops);
  if (stop && root?.metadata.deletionTimestamp) return { health: "deleting", message: stop.reason };
  const isRunningCluster = root !== undefined && traits.of(kindOfId(unit.name)).isCluster;
  const isFailureWorse = own.health === "degraded" && stop?.action === "fail" && !isRunningCluster;
  if (root && isAiling(own) && !isFailureWorse) return own;

  const memberIds = unit.members.map(({ id }) => id);
  const suspended = suspension(memberIds, live, now);
  if (suspended) return { health: "suspended", message: suspended.reason };
  if (!stop || isRunningCluster) return own;
  if (stop.action === "wait") return root ? own : progressing(stop.reason);
  if (stop.action === "fail") return { ...own, health: "failed", message: stop.reason };
  return { ...own, health: own.health === "suspended" ? "suspended" : "blocked", message: stop.reason };
}

/** A failure comes before a hold or a block, and those come before a wait. */
export function mostSerious(stops: readonly Stop[]): Stop | undefined {
  return stops.find(({ action }) => action === "fail") ?? stops.find(({ action }) => action !== "wait") ?? stops[0];
}
