import { groupBy } from "../lib/collections.ts";
import type { TargetState, TargetStatus, UnitStatus } from "../model/status.ts";
import type { HealthState } from "../model/unit.ts";

// Trouble first.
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

export function byUrgency(statuses: readonly TargetStatus[]): TargetStatus[] {
  const rank = (status: TargetStatus) => STATES.indexOf(status.state) - (ailingUnits(status).length > 0 ? 0.5 : 0);
  return statuses.toSorted((a, b) => rank(a) - rank(b) || a.target.localeCompare(b.target, "en"));
}

export function byHealth(units: readonly UnitStatus[]): UnitStatus[] {
  return units.toSorted((a, b) => HEALTHS.indexOf(a.health) - HEALTHS.indexOf(b.health));
}

export function ailingUnits({ units }: TargetStatus): UnitStatus[] {
  return units.filter(({ health }) => health === "failed" || health === "degraded");
}

export function needsAttention(status: TargetStatus): boolean {
  return !status.retired && (status.state !== "synced" || ailingUnits(status).length > 0);
}

/** "1 failed, 12 ready". */
export function healthTally({ units }: Pick<TargetStatus, "units">): string {
  return (
    [...groupBy(byHealth(units), ({ health }) => health)]
      .map(([health, group]) => `${group.length} ${health}`)
      .join(", ") || "none"
  );
}
