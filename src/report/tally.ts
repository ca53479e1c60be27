// Sorts, groups and counts targets and units, so that every report shows trouble first.

import { groupBy, memoized } from "../lib/collections.ts";
import type { TargetState, TargetStatus, UnitStatus } from "../model/status.ts";
import { type HealthState, isAiling } from "../model/unit.ts";
import { byRun, concatenated, type Group, mergedGroups, type Units } from "./unit-changes.ts";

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
  return byRank(units, troubleRankOf);
}

/** The lowest rank comes first. Trouble weighs most, then health, and last whether a change is in the way. */
function troubleRankOf(unit: UnitStatus): number {
  const byTroubleAndHealth = HEALTHS.indexOf(unit.health) - troubleOf(unit) * (HEALTHS.length + 1);
  return byTroubleAndHealth * 2 + Number(unit.applying === undefined);
}

/** Makes a function that does `groupBy(byTrouble(units), keyOf)`, and looks only at the runs that are new. */
export function groupingByTrouble<Key>(keyOf: (unit: UnitStatus) => Key): (units: Units) => ReadonlyMap<Key, Group> {
  const ranksByRun = byRun((run) =>
    [...groupBy(run, troubleRankOf)].map(([rank, equals]) => ({ rank, groups: groupBy(equals, keyOf) })),
  );
  return memoized((units: Units) => {
    const sorted = byRank(concatenated(ranksByRun(units)), ({ rank }) => rank);
    return mergedGroups(sorted.map(({ groups }) => groups));
  });
}

const asOneGroup = groupingByTrouble(() => "all");

/** As `byTrouble`, for a status's own list or a category of it. */
export function inOrderOfTrouble(units: Units): Units {
  return asOneGroup(units).get("all") ?? [];
}

/** A stable sort, the lowest rank first. With few ranks, it is many times faster than comparing units. */
function byRank<Item>(items: readonly Item[], rankOf: (item: Item) => number): Item[] {
  const groups = [...groupBy(items, rankOf)].sort(([a], [b]) => a - b);
  return concatenated(groups.map(([, group]) => group));
}

function troubleOf(unit: UnitStatus): number {
  if (isAiling(unit)) return 2;
  return unit.applying && unit.applying.state !== "waiting" ? 1 : 0;
}

/** Sorts units by health, the worst first. */
export function byHealth(units: readonly UnitStatus[]): UnitStatus[] {
  return byRank(units, ({ health }) => HEALTHS.indexOf(health));
}

/** Returns the target's units that are failed or degraded. */
export function ailingUnits({ units }: TargetStatus): UnitStatus[] {
  return units.filter(isAiling);
}

function hasAilingUnits({ units }: TargetStatus): boolean {
  const counts = healthCounts(units);
  return counts.has("failed") || counts.has("degraded");
}

/** Decides the exit code, so it counts waiting too: a script must not take a rollout for finished. */
export function needsAttention(status: TargetStatus): boolean {
  if (status.awaitsCluster) return false;
  if (status.retired) return false;
  return status.state !== "synced" || hasAilingUnits(status);
}

/** Counts the units by health, for example "1 failed, 12 ready". Those of `units` that are in `except` are left out. */
export function healthTally({ units }: Pick<TargetStatus, "units">, except: Units = []): string {
  const counts = new Map(healthCounts(units));
  for (const { health } of except) counts.set(health, (counts.get(health) ?? 0) - 1);
  const sorted = [...counts].sort(([a], [b]) => HEALTHS.indexOf(a) - HEALTHS.indexOf(b));
  return (
    sorted
      .filter(([, amount]) => amount > 0)
      .map(([health, amount]) => `${amount} ${health}`)
      .join(", ") || "none"
  );
}

const countsByRun = byRun((run) =>
  [...groupBy(run, ({ health }) => health)].map(([health, { length }]) => ({ health, length })),
);

const healthCounts = memoized((units: Units): ReadonlyMap<HealthState, number> => {
  const counts = new Map<HealthState, number>();
  for (const { health, length } of concatenated(countsByRun(units)))
    counts.set(health, (counts.get(health) ?? 0) + length);
  return counts;
});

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
  return version ? minorsIn(version) : UNKNOWN_VERSION;
}

const minorsIn = memoized(({ running = [] }: NonNullable<UnitStatus["version"]>) => {
  const minors = running.map((each) => MAJOR_AND_MINOR.exec(each)?.[0] ?? each);
  return [...new Set(minors)].join(" and ") || UNKNOWN_VERSION;
});
