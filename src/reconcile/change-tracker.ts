// Keeps track of the units that a pass must look at: those that have changed, and those that are not at rest.
// A unit has changed if git, the inventory or the target has another object for it than at the last look.

import { isDeepStrictEqual } from "node:util";
import type { Live } from "../model/backend.ts";
import type { Inventory } from "../model/inventory.ts";
import type { Unit } from "../model/unit.ts";
import { narrowedTo, type PlanInput } from "../plan/input.ts";
import { createLiveReads } from "./live-reads.ts";

export interface ChangeTracker {
  /** Makes the next pass look at everything. */
  reset(): void;
  /** Call this with the input of each round. Within a pass, the units to look at only ever grow in number. */
  narrow(input: PlanInput): PlanInput;
  /** The input from which to make a unit's status. The unit then counts as changed when anything that it has read does. */
  inputFor(unit: string, input: PlanInput): PlanInput;
  /** Ends a pass. These units get a look in the next one, even if nothing changes. */
  endPass(restless: Set<string>): void;
}

/** It holds no live object, so that a new list does not have to fit in memory beside the old one. */
interface LastLook extends Pick<PlanInput, "units"> {
  entries: Inventory["entries"];
  conditions: unknown;
}

export function createChangeTracker(): ChangeTracker {
  let last: LastLook | undefined;
  let open: Set<string> | "all" = "all";
  let reads = createLiveReads();

  function reset(): void {
    last = undefined;
    open = "all";
    reads = createLiveReads();
  }

  function* changedSince(before: LastLook, now: LastLook, input: PlanInput, liveIds: Iterable<string>) {
    yield* changedInGit(before.units, input);
    yield* changedInInventory(before.entries, now.entries);
    for (const id of liveIds) yield* [input.unitOf(id).unit, ...reads.readersOf(id, input.live)];
  }

  return {
    reset,
    narrow(input) {
      const now = lookAt(input);
      const liveIds = changedIds(input.live);
      if (!last || !now || !liveIds || !isDeepStrictEqual(last.conditions, now.conditions)) reset();
      else if (open !== "all") for (const name of changedSince(last, now, input, liveIds)) open.add(name);
      last = now;
      return open === "all" ? input : narrowedTo(new Set(open), input);
    },
    inputFor: (unit, input) => (last ? { ...input, live: reads.notingFor(unit, input) } : input),
    endPass(restless) {
      open = restless;
    },
  };
}

/** Undefined if a later pass cannot build on this one. */
function lookAt(input: PlanInput): LastLook | undefined {
  const { units, inventory, live, fleet, target, isReadOnly, isHealingOnly } = input;
  if (!inventory || inventory.missingParts || isHealingOnly || !live.changed) return undefined;
  return { units, entries: inventory.entries, conditions: { fleet, target, isReadOnly } };
}

function changedIds({ changed }: Live): ReadonlySet<string> | undefined {
  return changed === "all" ? undefined : changed?.objects;
}

/** The names of the units that were added, changed or removed. */
function* changedInGit(before: readonly Unit[], { units, desiredUnit }: PlanInput): Iterable<string> {
  if (before === units) return;
  const kept = new Set<Unit>();
  for (const [position, old] of before.entries()) {
    const samePlace = units[position];
    const unit = samePlace?.name === old.name ? samePlace : desiredUnit(old.name);
    if (unit && isSameUnit(old, unit)) kept.add(unit);
    else yield old.name;
  }
  for (const unit of units) {
    if (!kept.has(unit)) yield unit.name;
  }
}

/** A function in a unit may rest on any manifest, so a unit with a new function counts as changed. */
function isSameUnit(a: Unit, b: Unit): boolean {
  return a === b || isSameBut(a, b, 3);
}

/** Compares the top `depth` levels by value, and all that lies below them by identity. */
function isSameBut(a: unknown, b: unknown, depth: number): boolean {
  if (a === b) return true;
  if (depth === 0 || !isPlain(a) || !isPlain(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => key in b && isSameBut(a[key], b[key], depth - 1));
}

function isPlain(value: unknown): value is Record<string, unknown> {
  return Array.isArray(value) || (typeof value === "object" && value?.constructor === Object);
}

/** The names of the units whose entries were added, changed or removed. */
function* changedInInventory(before: Inventory["entries"], after: Inventory["entries"]): Iterable<string> {
  if (before === after) return;
  let kept = 0;
  for (const entry of after.values()) {
    const old = before.get(entry.id);
    if (old) kept++;
    if (old !== entry) yield* [entry.unit, old?.unit ?? entry.unit];
  }
  if (kept === before.size) return;
  for (const { id, unit } of before.values()) {
    if (!after.has(id)) yield unit;
  }
}
