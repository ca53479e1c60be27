// Finds the units that may need a write or another status although none of their objects changes.

import { isDeepStrictEqual } from "node:util";
import type { Unit } from "../model/unit.ts";
import { liveHealth, suspension } from "../plan/health.ts";
import type { PlanInput } from "../plan/input.ts";
import type { Outcome } from "./context.ts";

const END_OF_TIME = new Date("9999-01-01T00:00:00Z");

/** A pass over a target that is not watched has no successor that could use the result. */
export function restlessUnits({ input, plan }: Outcome): Set<string> {
  if (!input.live.changed) return new Set();
  const withLeftovers = [...plan.diffs]
    .filter(([id, { leftovers }]) => leftovers?.length || input.inventory?.entries.get(id)?.leftovers)
    .map(([id]) => id);
  // A guard may have dropped a step, so what the diff proposed counts too.
  const differing = [...plan.diffs].filter(([, { step }]) => step).map(([id]) => id);
  return new Set([
    ...[...plan.steps.map(({ id }) => id), ...differing, ...withLeftovers].map((id) => input.unitOf(id).unit),
    ...plan.rolling.keys(),
    ...input.examined.filter((unit) => unit.isStranded || changesWithTime(input, unit)).map(({ name }) => name),
  ]);
}

/** Asking the provider about a later time needs no list of its grace periods and timeouts. */
function changesWithTime(input: PlanInput, unit: Unit): boolean {
  const { live, now } = input;
  const memberIds = unit.members.map(({ id }) => id);
  if (suspension(memberIds, live, now)) return true;
  return !isDeepStrictEqual(liveHealth(input, unit, now), liveHealth(input, unit, END_OF_TIME));
}
