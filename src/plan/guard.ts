// The contract of a guard: one named reason not to make a write.

import type { Removal, Rolling } from "../model/inventory.ts";
import type { Step } from "../model/step.ts";
import type { ObjectDiff } from "./diff.ts";
import type { MachineEffect } from "./effects.ts";
import type { PlanInput } from "./input.ts";
import type { Lookups, RemovalHistory } from "./lookups.ts";

export interface Guard {
  name: string;
  /**
   * "unit" promises that the result for one unit does not depend on the steps of other units.
   * A test holds each guard to it. Every guard gets all steps, and the whole target as its input.
   */
  scope: "unit" | "target";
  /** Gets the steps as the earlier guards left them, and turns the writes that must not run into stops. */
  apply(
    steps: readonly Step[],
    input: PlanInput,
    lookups: Lookups,
    notes: PlanNotes,
  ): readonly Step[] | Promise<readonly Step[]>;
}

/** What the guards of one plan share, beside the steps. */
export interface PlanNotes {
  /** The steps before any guard ran. */
  readonly proposed: readonly Step[];
  readonly diffs: ReadonlyMap<string, ObjectDiff>;
  readonly removed: RemovalHistory;
  /** By the unit that writes: what its writes do to machines. */
  readonly effects: Map<string, readonly MachineEffect[]>;
  /** The units that are not written until another object has given up their MAC, address or endpoint. */
  readonly awaitingPredecessor: Set<string>;
  /** For the inventory: what it must remember about each object that is up for deletion. */
  readonly removals: Map<string, Removal>;
  /** For the inventory: the units that are under way once the writes have run. */
  readonly rolling: Map<string, Progress>;
}

/** See the fields of the same names in an inventory entry. */
export interface Progress {
  rolling: Rolling;
  startsBy?: string | undefined;
  startedAt?: string | undefined;
  readyAt?: string | undefined;
}
