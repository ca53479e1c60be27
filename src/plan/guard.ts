// The contract of a guard: one named reason not to make a write.

import type { Removal, Rolling } from "../model/inventory.ts";
import type { Step } from "../model/step.ts";
import type { PlanInput } from "./input.ts";
import type { Lookups, RemovalHistory } from "./lookups.ts";

export interface Guard {
  name: string;
  /** "unit" promises that the result for one unit does not depend on the steps of other units. */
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
  readonly removed: RemovalHistory;
  /** For the inventory: what it must remember about each object that is up for deletion. */
  readonly removals: Map<string, Removal>;
  /** For the inventory: the units that are under way once the writes have run. */
  readonly rolling: Map<string, Rolling>;
}
