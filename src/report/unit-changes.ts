// Finds what lists of units share, by identity, so that a report works only on the units that have changed.

import { groupBy, memoized, remember } from "../lib/collections.ts";
import type { UnitStatus } from "../model/status.ts";

export type Units = readonly UnitStatus[];
export type Group = readonly [UnitStatus, ...UnitStatus[]];

/** A prime, so that every bit of a hash counts. */
const AVERAGE_RUN = 251;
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
  // A status that someone has edited by hand may lack it.
  const name = String(unit.name);
  let hash = 0x811c9dc5;
  for (let index = 0; index < name.length; index++) hash = Math.imul(hash ^ name.charCodeAt(index), 0x01000193);
  return (hash >>> 0) % AVERAGE_RUN === 0;
}

/** Makes a function that gives the result of `compute` for each run of a list. A run that it has seen is not computed again. */
export function byRun<Result>(compute: (run: Units) => Result): (units: Units) => Result[] {
  const ofRun = memoized(compute);
  return (units) => runsOf(units).map(ofRun);
}

/** As `flat`, which copies long lists many times more slowly. */
export function concatenated<Item>(lists: readonly (readonly Item[])[]): Item[] {
  return ([] as Item[]).concat(...lists);
}

/** Makes a function that does what `groupBy` does, and calls `keyOf` only for the runs that are new. */
function groupingBy<Key>(keyOf: (unit: UnitStatus) => Key): (units: Units) => ReadonlyMap<Key, Group> {
  const groupsByRun = byRun((run) => groupBy(run, keyOf));
  return memoized((units: Units) => mergedGroups(groupsByRun(units)));
}

/** Keys, and the units of each, keep their order. */
export function mergedGroups<Key>(groupings: readonly ReadonlyMap<Key, Group>[]): ReadonlyMap<Key, Group> {
  const [first] = groupings;
  if (first && groupings.length === 1) return first;
  const parts = new Map<Key, Group[]>();
  for (const groups of groupings) {
    for (const [key, group] of groups) remember(parts, key, () => []).push(group);
  }
  return new Map([...parts].map(([key, groups]) => [key, concatenated(groups) as Units as Group]));
}

const byCategory = groupingBy(({ category }) => category);

/** For the same list, it returns the same array. */
export function ofCategory(units: Units, category: UnitStatus["category"]): Units {
  return byCategory(units).get(category) ?? NO_UNITS;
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
