// Treats the steps of each unit as one change, and lets the unit's provider amend them.

import { lazy } from "../../lib/collections.ts";
import type { StepContext } from "../../model/provider.ts";
import { isStop, isWrite } from "../../model/step.ts";
import type { Guard } from "../guard.ts";
import { knownIds, type PlanInput } from "../input.ts";
import { stepsByUnit, waitForMember } from "../steps.ts";

/** If one desired object of a unit cannot be applied, the unit's other writes wait. Half a change can be worse than none. */
export const wholeUnit: Guard = {
  name: "whole-unit",
  scope: "unit",
  apply(steps, input) {
    return [...stepsByUnit(input, steps).values()].flatMap((unitSteps) => {
      const stopped = unitSteps.find((step) => isStop(step) && input.desired.has(step.id));
      if (!stopped) return unitSteps;
      return unitSteps.map((step) => (isWrite(step) ? waitForMember(stopped.id, step) : step));
    });
  },
};

/** Runs `Provider.steps`. Its scope is the target, because a provider may ask about the steps of other units. */
export const providerSteps: Guard = {
  name: "provider-steps",
  scope: "target",
  apply(steps, input) {
    const { units, fleet, target, live, now } = input;
    const entries = input.inventory?.entries;
    const idsWithStep = new Set(steps.map(({ id }) => id));
    const hasStep = (id: string) => idsWithStep.has(id);
    const known = lazy(() => knownUnits(input));

    return [...stepsByUnit(input, steps)].flatMap(([name, unitSteps]) => {
      const firstId = unitSteps[0].id;
      const provider = input.providers.find((each) => each.name === input.unitOf(firstId).provider);
      const unit = input.desiredUnit(name);
      const policy = (unit ?? entries?.get(name) ?? entries?.get(firstId))?.policy;
      const members = () => input.membersOf(name);
      const context: StepContext = { name, unit, units, hasStep, members, known, policy, fleet, target, live, now };
      return provider?.steps?.(unitSteps, context) ?? unitSteps;
    });
  },
};

/** The names of the units whose root is desired or in the inventory. */
function knownUnits(input: PlanInput): string[] {
  const ids = knownIds(input);
  const names = new Set([...ids].map((id) => input.unitOf(id).unit));
  return [...names].filter((name) => ids.has(name));
}
