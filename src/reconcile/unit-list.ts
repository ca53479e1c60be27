// Reads and edits a status's list of units, which is sorted by name, without going through all of it.

import { compareText } from "../lib/collections.ts";
import type { UnitStatus } from "../model/status.ts";

/** Where a unit is, or would be. */
function positionOf(units: readonly UnitStatus[], name: string): number {
  let low = 0;
  let high = units.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (compareText(units[middle]?.name ?? "", name) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function findUnit(units: readonly UnitStatus[], name: string): UnitStatus | undefined {
  const unit = units[positionOf(units, name)];
  return unit?.name === name ? unit : undefined;
}

/** A name without a unit is removed. If nothing changes, the result is the very same list. */
export function withUnits(
  units: readonly UnitStatus[],
  edits: ReadonlyMap<string, UnitStatus | undefined>,
): readonly UnitStatus[] {
  const changed = [...edits].filter(([name, unit]) => unit !== findUnit(units, name));
  if (changed.length === 0) return units;
  const result: UnitStatus[] = [];
  let next = 0;
  function copyUpTo(end: number): void {
    for (; next < end; next++) result.push(units[next] as UnitStatus);
  }
  for (const [name, unit] of changed.sort(([a], [b]) => compareText(a, b))) {
    copyUpTo(positionOf(units, name));
    if (units[next]?.name === name) next++;
    if (unit) result.push(unit);
  }
  copyUpTo(units.length);
  return result;
}
