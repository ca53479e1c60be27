// Leaves a whole unit alone while one of its live objects carries the hot-fix annotation.

import type { Write } from "../../model/step.ts";
import type { Guard, PlanNotes } from "../guard.ts";
import { type Delay, suspension } from "../health.ts";
import type { PlanInput } from "../input.ts";
import { delayed, dueWrites, stepsByUnit } from "../steps.ts";

export const suspendedUnits: Guard = {
  name: "suspension",
  scope: "unit",
  apply(steps, input, _lookups, notes) {
    const delays = new Map<string, Delay>();
    for (const [unit, writes] of stepsByUnit(input, dueWrites(input, steps))) {
      const delay = suspensionOf(input, unit, writes, notes);
      if (!delay) continue;
      for (const { id } of writes) delays.set(id, delay);
    }
    return steps.map((step) => {
      const delay = delays.get(step.id);
      return delay ? delayed(step, delay) : step;
    });
  },
};

/**
 * The annotation counts on any member of the unit, on any object of it that is about to be deleted, and on any
 * cluster whose machines the writes change.
 */
export function suspensionOf(
  input: PlanInput,
  unit: string,
  writes: readonly Write[],
  notes: PlanNotes,
): Delay | undefined {
  const reached = (notes.effects.get(unit) ?? []).map((effect) => effect.unit);
  const members = [unit, ...reached].flatMap((name) => input.desiredUnit(name)?.members ?? []);
  const ids = [...members, ...writes].map(({ id }) => id);
  return suspension(ids, input.live, input.now);
}
