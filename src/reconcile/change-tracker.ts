// Keeps track of the units that a pass must look at: those that have changed, and those that are not at rest.
// A unit has changed if git, the inventory or the target has another object for it than at the last look.

import { isDeepStrictEqual } from "node:util";
import { changedKeys } from "../lib/edited-map.ts";
import type { Live } from "../model/backend.ts";
import type { Inventory } from "../model/inventory.ts";
import type { Unit } from "../model/unit.ts";
import { indexUnits } from "../model/unit-index.ts";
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
interface LastLook {
  units: ReadonlyMap<string, Unit>;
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
    yield* changedKeys(before.units, now.units);
    for (const id of changedKeys(before.entries, now.entries)) {
      yield* [before, now].flatMap(({ entries }) => entries.get(id)?.unit ?? []);
    }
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
  return { units: indexUnits(units).byName, entries: inventory.entries, conditions: { fleet, target, isReadOnly } };
}

function changedIds({ changed }: Live): ReadonlySet<string> | undefined {
  return changed === "all" ? undefined : changed?.objects;
}
