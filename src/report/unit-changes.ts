// Tells what two lists of units share, by identity, so that a report works only on the units that have changed.

import { memoized } from "../lib/collections.ts";
import type { UnitStatus } from "../model/status.ts";

export type Units = readonly UnitStatus[];

const AVERAGE_RUN = 128;
const NO_UNITS: Units = [];

/** The run that last began with a unit. */
const runsByFirstUnit = new WeakMap<UnitStatus, Units>();

/**
 * Cuts a list into runs of neighbours. A run whose units are all the same objects as in an earlier list is the same
 * array, so work on runs can be `memoized`. Names decide where runs end, so a new unit moves no other run's bounds.
 */
export const runsOf = memoized((units: Units): readonly Units[] => {
  const runs: Units[] = [];
  let start = 0;
  for (let first = units[0]; first; first = units[start]) {
    const earlier = runsByFirstUnit.get(first);
    const run = earlier && isRunAt(units, start, earlier) ? earlier : units.slice(start, endOfRun(units, start));
    runsByFirstUnit.set(first, run);
    runs.push(run);
    start += run.length;
  }
  return runs;
});

function isRunAt(units: Units, start: number, run: Units): boolean {
  const isWhole = start + run.length === units.length || endsRun(run.at(-1));
  return isWhole && run.every((unit, index) => unit === units[start + index]);
}

function endOfRun(units: Units, start: number): number {
  let last = start;
  while (!endsRun(units[last])) last++;
  return last + 1;
}

/** This is the hash FNV-1a. Any would do that spreads similar names evenly. */
function endsRun(unit: UnitStatus | undefined): boolean {
  if (!unit) return true;
  const { name } = unit;
  let hash = 0x811c9dc5;
  for (let index = 0; index < name.length; index++) hash = Math.imul(hash ^ name.charCodeAt(index), 0x01000193);
  return (hash >>> 16) % AVERAGE_RUN === 0;
}

/** Leaves the units that are the very same objects out of both lists. Those that remain may still be equal. */
export function withoutShared(before: Units = NO_UNITS, after: Units = NO_UNITS): { before: Units; after: Units } {
  if (before === after) return { before: NO_UNITS, after: NO_UNITS };
  const only = { before: [] as UnitStatus[], after: [] as UnitStatus[] };
  let next = 0;
  for (const unit of after) {
    // Both lists are in order of name. If they are not, fewer shared units are found.
    let old = before[next];
    for (; old && old !== unit && old.name <= unit.name; old = before[++next]) only.before.push(old);
    if (old === unit) next++;
    else only.after.push(unit);
  }
  return { before: only.before.concat(before.slice(next)), after: only.after };
}
