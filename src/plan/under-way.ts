// Follows the units that a commit has changed until they are ready, for stages and rollouts. The inventory keeps the record.

import { idMatcher, kindOfId } from "../lib/kube/object.ts";
import { formatTime, parseDuration } from "../lib/time.ts";
import type { TargetConfig } from "../model/fleet.ts";
import { isStop, type Step } from "../model/step.ts";
import { rootOf, type Unit } from "../model/unit.ts";
import type { Progress } from "./guard.ts";
import type { Candidate } from "./guards/delays.ts";
import { deadlineOf, liveHealth, withStops } from "./health.ts";
import type { PlanInput } from "./input.ts";

/** A unit that was changed and has not been ready since, or a canary that has not been ready for long enough. */
export interface UnderWay {
  name: string;
  hasFailed: boolean;
  progress: Progress;
}

/** How long a cluster may look ready after a change, before we believe that its controller has nothing to do. */
export const START_GRACE_MS = 120_000;

export function unitsUnderWay(input: PlanInput, byUnit: ReadonlyMap<string, readonly Step[]>): UnderWay[] {
  return input.examined.flatMap((unit) => underWay(input, unit, byUnit.get(unit.name) ?? []) ?? []);
}

function underWay(input: PlanInput, unit: Unit, steps: readonly Step[]): UnderWay | undefined {
  const { now } = input;
  const entryOf = (id: string) => input.inventory?.entries.get(id);
  const recorded = unit.members.map(({ id }) => entryOf(id)).find((entry) => entry?.rolling);
  if (!recorded?.rolling) return undefined;
  const { name } = unit;
  const stops = steps.filter(isStop);
  const { health } = withStops(input, unit, liveHealth(input, unit, now), stops);
  const progress = { rolling: recorded.rolling, startedAt: startTime(input, name, recorded.startedAt) };

  const scheduled = recorded.rolling === "replacing" ? scheduledRollout(unit, now) : undefined;
  if (scheduled) {
    // It keeps its turn, or all clusters would start together at that time. Its deadline counts from then.
    const startedAt = progress.startedAt && scheduled;
    return { name, hasFailed: health === "failed", progress: { ...progress, startsBy: scheduled, startedAt } };
  }

  // If a write was recorded and has not happened, the old state still looks ready.
  const isUnwritten = unit.members.some(({ id }) => steps.some((step) => step.id === id) && !entryOf(id)?.settled);
  const isUnreadable = input.live.get(rootOf(unit)).state === "unknown";
  const isRefused = stops.some(({ action }) => action === "fail");
  const looksDone = (health === "ready" || health === "unknown") && !isRefused;
  const mayNotHaveStarted = looksDone && Date.parse(recorded.startsBy ?? "") > now.getTime();
  if (mayNotHaveStarted) return { name, hasFailed: false, progress: { ...progress, startsBy: recorded.startsBy } };
  if (isUnwritten || isUnreadable || !looksDone) {
    return { name, hasFailed: health === "failed" || (isRefused && !isUnreadable), progress };
  }
  const readyAt = recorded.rolling === "replacing" ? soakStart(input, name, recorded.readyAt) : undefined;
  // It has met its deadline. If it loses readiness during the soak, it gets a new one.
  return readyAt === undefined
    ? undefined
    : { name, hasFailed: false, progress: { rolling: recorded.rolling, readyAt } };
}

/** The latest time still to come at which git asks for the unit's machines to be replaced. */
function scheduledRollout(unit: Unit, now: Date): string | undefined {
  const times = (unit.machines?.() ?? []).map(({ rolloutAfter = "" }) => Date.parse(rolloutAfter));
  const toCome = times.filter((time) => time > now.getTime());
  return toCome.length > 0 ? formatTime(new Date(Math.max(...toCome))) : undefined;
}

/** For a canary that is ready and must stay so for longer: since when it has been ready. */
function soakStart({ target, now }: PlanInput, unit: string, recorded: string | undefined): string | undefined {
  const readyAt = recorded ?? formatTime(roundedUp(now));
  const soakEnd = soakEndOf(target, readyAt);
  const isCanary = idMatcher(target.rollout?.first ?? [])(unit);
  return isCanary && soakEnd && now < soakEnd ? readyAt : undefined;
}

/** Times are stored in whole seconds. Rounding down would cut a soak or a deadline short. */
function roundedUp(time: Date): Date {
  return new Date(Math.ceil(time.getTime() / 1000) * 1000);
}

/** Only a deadline needs this time, and only a cluster has one. */
function startTime({ target, traits, now }: PlanInput, unit: string, recorded?: string): string | undefined {
  if (!target.rollout?.deadline || !traits.of(kindOfId(unit)).isCluster) return undefined;
  return recorded ?? formatTime(roundedUp(now));
}

export function soakEndOf({ rollout }: TargetConfig, readyAt: string | undefined): Date | undefined {
  return rollout?.soak && readyAt ? new Date(Date.parse(readyAt) + parseDuration(rollout.soak)) : undefined;
}

/** Records the units whose writes are about to run. A change from git starts the deadline and the soak anew. */
export function noteStarts(input: PlanInput, progress: Map<string, Progress>, starting: readonly Candidate[]): void {
  for (const { name, byGit, rolls = [] } of starting) {
    const earlier = progress.get(name);
    if (byGit && !earlier?.readyAt) {
      progress.set(name, { rolling: "changed", ...earlier, startedAt: startTime(input, name) });
    }
    for (const cluster of rolls) {
      // Nothing on a cluster's own objects shows that its class has changed, until its controller has acted.
      const startsBy =
        cluster === name ? earlier?.startsBy : formatTime(new Date(input.now.getTime() + START_GRACE_MS));
      progress.set(cluster, { rolling: "replacing", startsBy, startedAt: startTime(input, cluster) });
    }
  }
}

/** The times at which this record means something else, although no object has changed. */
export function turningPoints(target: TargetConfig, { startsBy, startedAt, readyAt }: Progress): Date[] {
  const times = [startsBy ? new Date(startsBy) : undefined, deadlineOf(target, startedAt), soakEndOf(target, readyAt)];
  return times.filter((time) => time !== undefined);
}
