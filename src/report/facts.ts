// Reads the facts that every report shows from a status, which an earlier release may have written without them.

import { groupBy } from "../lib/collections.ts";
import { shortRevision, someOf } from "../lib/text.ts";
import { type CommitInfo, isOpen, type Rollout, type Turn } from "../model/rollout.ts";
import type { Applying, Drift, Obstacle, TargetStatus, UnitStatus } from "../model/status.ts";

/** How each state of applying reads in front of its reason. */
export const APPLYING_LABELS: Readonly<Record<Applying["state"], string>> = {
  failed: "change failed",
  blocked: "change blocked",
  held: "change held",
  waiting: "change waits",
  pending: "change not applied",
};

/** An earlier release recorded only git's version, under `details`. That must never pass for the running one. */
export function wantedVersion({ version, details }: UnitStatus): string | undefined {
  return version ? version.wanted : details?.version;
}

/** Returns the versions that a cluster runs, "none" before it runs, or "unknown" if that was not recorded. */
export function runningVersions({ version }: UnitStatus): string {
  if (!version) return "unknown";
  return version.running.join(" and ") || "none";
}

/** Returns "1/3" for one ready machine of three. An earlier release recorded only how many git wants. */
export function machinesReady({ machines, details }: UnitStatus): string {
  if (machines) return `${machines.ready}/${machines.wanted}`;
  return details?.machines ? `?/${details.machines}` : "";
}

/** Explains a unit's health, unless its message only repeats something else that is shown. */
export function healthNote({ health, message, applying, category }: UnitStatus): string {
  const repeatsClaimAndPower = category === "server" && health === "ready";
  return repeatsClaimAndPower || message === applying?.reason ? "" : message;
}

/** Returns text such as "change held". It is empty for a unit that is as git has it. */
export function applyingLabel({ applying }: UnitStatus): string {
  if (!applying) return "";
  return Object.hasOwn(APPLYING_LABELS, applying.state) ? APPLYING_LABELS[applying.state] : applying.state;
}

/** Leaves out a wait that a unit's own hold or failure explains, or that an open rollout tells of. */
export function unexplainedWaits({ waiting, held, failed, rollouts = [] }: TargetStatus): Obstacle[] {
  const stopped = new Set([...held, ...failed].map(({ object, unit }) => unit ?? object));
  const told = new Set(rollouts.filter(isOpen).flatMap(({ clusters }) => clusters.map(({ reason }) => reason)));
  return asUnits(waiting).filter(({ object, reason }) => !stopped.has(object) && !told.has(reason));
}

/** All objects of a unit wait together, so a list of what waits names the units. An object may wait for its own. */
export function asUnits(waiting: readonly Obstacle[]): Obstacle[] {
  return waiting.map((obstacle) => {
    const { unit, reason } = obstacle;
    return unit && !reason.includes(unit) ? { ...obstacle, object: unit } : obstacle;
  });
}

/** Whether the release that wrote a status recorded authors, running versions and where each unit was applied from. */
export function hasLaterDetails({ committedAt }: TargetStatus): boolean {
  return committedAt !== undefined;
}

/** The newest commit that the target has seen. */
export function newestCommit({ revision, subject, author, committedAt }: TargetStatus): CommitInfo {
  return { revision, ...(subject && { subject }), ...(author && { author }), ...(committedAt && { committedAt }) };
}

/** Returns text such as "1a2b3c4 by Ana (Upgrade the stores)". */
export function describeCommit({ revision, subject, author }: CommitInfo): string {
  return `${shortRevision(revision)}${author ? ` by ${author}` : ""}${subject ? ` (${subject})` : ""}`;
}

/** Returns text such as "/spec/replicas changed by kubectl-edit". Nothing records who deleted an object. */
export function describeDrift({ fields, by }: Pick<Drift, "fields" | "by">): string {
  if (fields.length === 0) return "deleted";
  return `${someOf(fields.map(({ path }) => path))} changed by ${by}`;
}

export function driftOutcome({ corrected, times }: Pick<Drift, "corrected" | "times">): string {
  if (!corrected) return "open";
  return times ? `corrected ${times} times` : "corrected";
}

/** Returns "2/9" if two of a rollout's nine clusters are done. */
export function clustersDone({ clusters }: Rollout): string {
  return `${clusters.filter(({ state }) => state === "done").length}/${clusters.length}`;
}

/** Clusters of one rollout that are in the same state for the same reason, in one wave or in several that follow. */
export interface TurnGroup extends Pick<Turn, "state"> {
  /** Such as "1 (canary)" or "2-5". */
  waves: string;
  names: string[];
  reason: string;
}

export function turnGroups({ clusters }: Rollout): TurnGroup[] {
  const sorted = clusters.toSorted((a, b) => a.wave - b.wave);
  const groups = groupBy(sorted, ({ canary, state, reason }) => JSON.stringify([canary, state, reason]));
  return [...groups.values()].map((turns) => {
    const [{ wave, canary, state, reason = "" }] = turns;
    const waves = [...new Set(turns.map((turn) => turn.wave))];
    const hasNoGap = waves.length > 1 && waves.at(-1) === wave + waves.length - 1;
    const range = hasNoGap ? `${wave}-${waves.at(-1)}` : someOf(waves.map(String));
    return { waves: canary ? `${range} (canary)` : range, names: turns.map(({ name }) => name), state, reason };
  });
}
