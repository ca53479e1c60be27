// Sorts, groups and counts targets and units, so that every report shows trouble first.

import { groupBy } from "../lib/collections.ts";
import type { TargetState, TargetStatus, UnitStatus } from "../model/status.ts";
import type { HealthState } from "../model/unit.ts";

/** All states of a target, from the worst to the best. */
export const STATES: readonly TargetState[] = [
  "unreachable",
  "invalid",
  "failed",
  "blocked",
  "held",
  "drifted",
  "waiting",
  "suspended",
  "synced",
];

/** All health states of a unit, from the worst to the best. */
export const HEALTHS: readonly HealthState[] = [
  "failed",
  "degraded",
  "blocked",
  "deleting",
  "progressing",
  "unknown",
  "suspended",
  "unmanaged",
  "ready",
];

export const UNKNOWN_VERSION = "unknown";
/** Matches the "1.31" in a version such as "v1.31.2". */
const MAJOR_AND_MINOR = /\d+\.\d+/;

/** Sorts targets, the worst first: the unreachable, those with ailing units, and then by state. Ties go by name. */
export function byUrgency(statuses: readonly TargetStatus[]): TargetStatus[] {
  return statuses.toSorted((a, b) => {
    const byState = STATES.indexOf(a.state) - STATES.indexOf(b.state);
    return urgencyOf(b) - urgencyOf(a) || byState || a.target.localeCompare(b.target, "en");
  });
}

function urgencyOf(status: TargetStatus): number {
  if (status.retired) return 0;
  if (status.state === "unreachable") return 3;
  return hasAilingUnits(status) ? 2 : 1;
}

/** Sorts units: the ailing, those whose change needs a person, and the rest. Within each, the worst health is first. */
export function byTrouble<Unit extends UnitStatus>(units: readonly Unit[]): Unit[] {
  return units.toSorted(
    (a, b) =>
      troubleOf(b) - troubleOf(a) ||
      HEALTHS.indexOf(a.health) - HEALTHS.indexOf(b.health) ||
      Number(b.applying !== undefined) - Number(a.applying !== undefined),
  );
}

function troubleOf(unit: UnitStatus): number {
  if (isAiling(unit)) return 2;
  return unit.applying && unit.applying.state !== "waiting" ? 1 : 0;
}

/** Sorts units by health, the worst first. */
export function byHealth(units: readonly UnitStatus[]): UnitStatus[] {
  return units.toSorted((a, b) => HEALTHS.indexOf(a.health) - HEALTHS.indexOf(b.health));
}

/** A unit is ailing if it is failed or degraded. */
export function isAiling({ health }: UnitStatus): boolean {
  return health === "failed" || health === "degraded";
}

/** Returns the target's units that are failed or degraded. */
export function ailingUnits({ units }: TargetStatus): UnitStatus[] {
  return units.filter(isAiling);
}

function hasAilingUnits({ units }: TargetStatus): boolean {
  return units.some(isAiling);
}

/** Decides the exit code, so it counts waiting too: a script must not take a rollout for finished. */
export function needsAttention(status: TargetStatus): boolean {
  if (status.awaitsCluster) return false;
  if (status.retired) return false;
  return status.state !== "synced" || hasAilingUnits(status);
}

/** Counts the units by health, for example "1 failed, 12 ready". */
export function healthTally({ units }: Pick<TargetStatus, "units">): string {
  if (units.length === 0) return "none";
  const groups = groupBy(byHealth(units), ({ health }) => health);
  return [...groups].map(([health, group]) => `${group.length} ${health}`).join(", ");
}

/**
 * Groups clusters by the minor version that they run. One that is between two versions has a group such as "1.33 and 1.34".
 * The newest version comes first, and an unknown version last. Within a group, trouble comes first.
 */
export function groupByRunningVersion<Cluster extends UnitStatus>(
  clusters: readonly Cluster[],
): { version: string; units: Cluster[] }[] {
  const groups = [...groupBy(byTrouble(clusters), minorVersionsOf)].map(([version, units]) => ({ version, units }));
  return groups.sort((a, b) => {
    if (a.version === UNKNOWN_VERSION) return 1;
    if (b.version === UNKNOWN_VERSION) return -1;
    return b.version.localeCompare(a.version, "en", { numeric: true });
  });
}

function minorVersionsOf({ version }: UnitStatus): string {
  const minors = (version?.running ?? []).map((running) => MAJOR_AND_MINOR.exec(running)?.[0] ?? running);
  return [...new Set(minors)].join(" and ") || UNKNOWN_VERSION;
}
