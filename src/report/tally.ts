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

/** Sorts targets by state, the worst first. Within a state, those with ailing units come first. Ties go by name. */
export function byUrgency(statuses: readonly TargetStatus[]): TargetStatus[] {
  return statuses.toSorted((a, b) => {
    const byState = STATES.indexOf(a.state) - STATES.indexOf(b.state);
    if (byState !== 0) return byState;
    if (hasAilingUnits(a) !== hasAilingUnits(b)) return hasAilingUnits(a) ? -1 : 1;
    return a.target.localeCompare(b.target, "en");
  });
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

/** A target needs attention if it is not synced or has ailing units, unless it is retired. */
export function needsAttention(status: TargetStatus): boolean {
  if (status.retired) return false;
  return status.state !== "synced" || hasAilingUnits(status);
}

/** Counts the units by health, for example "1 failed, 12 ready". */
export function healthTally({ units }: Pick<TargetStatus, "units">): string {
  if (units.length === 0) return "none";
  const groups = groupBy(byHealth(units), ({ health }) => health);
  return [...groups].map(([health, group]) => `${group.length} ${health}`).join(", ");
}

/** The newest version comes first, and an unknown version last. Within a group, the units are sorted by health. */
export function groupByMinorVersion(clusters: readonly UnitStatus[]): { version: string; units: UnitStatus[] }[] {
  const groups = [...groupBy(byHealth(clusters), minorVersionOf)].map(([version, units]) => ({ version, units }));
  return groups.sort((a, b) => {
    if (a.version === UNKNOWN_VERSION) return 1;
    if (b.version === UNKNOWN_VERSION) return -1;
    return b.version.localeCompare(a.version, "en", { numeric: true });
  });
}

function minorVersionOf({ details }: UnitStatus): string {
  return MAJOR_AND_MINOR.exec(details?.version ?? "")?.[0] ?? UNKNOWN_VERSION;
}
