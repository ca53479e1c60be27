// Ways to select and to stop steps, which several guards share.

import { groupBy } from "../lib/collections.ts";
import { isDriftCorrection, isWrite, type Step, type Stop, type Write } from "../model/step.ts";
import type { Delay } from "./health.ts";
import type { PlanInput } from "./input.ts";

export function stepsByUnit<Kind extends Step>(
  input: PlanInput,
  steps: readonly Kind[],
): Map<string, [Kind, ...Kind[]]> {
  return groupBy(steps, ({ id }) => input.unitOf(id).unit);
}

export function stepsById(steps: readonly Step[]): Map<string, Step> {
  return new Map(steps.map((step) => [step.id, step]));
}

/** Whether a step is a write that is to run. With `drift: report`, a correction of drift is planned but does not run. */
export function isDue({ target }: PlanInput, step: Step): boolean {
  return isWrite(step) && (target.drift === "correct" || !isDriftCorrection(step));
}

export function dueWrites(input: PlanInput, steps: readonly Step[]): Write[] {
  return steps.filter((step): step is Write => isDue(input, step));
}

/** Makes a write wait for another member of its unit. */
export function waitForMember(member: string, { id }: Write): Stop {
  return { action: "wait", id, reason: `It changes together with ${member}, which cannot be applied now.` };
}

/** `stops` are by unit. Each takes the place of its object's step, and the unit's other writes wait for that object. */
export function withUnitsStopped(
  steps: readonly Step[],
  input: PlanInput,
  stops: ReadonlyMap<string, Stop>,
): readonly Step[] {
  if (stops.size === 0) return steps;
  return [...stepsByUnit(input, steps)].flatMap(([unit, unitSteps]) => {
    const stop = stops.get(unit);
    if (!stop) return unitSteps;
    const others = unitSteps.filter(({ id }) => id !== stop.id);
    return [stop, ...others.map((step) => (isWrite(step) ? waitForMember(stop.id, step) : step))];
  });
}

/** Makes a write wait for a time or an event. The commit still counts as applied if the write only corrects drift. */
export function delayed(write: Step, delay: Delay): Stop {
  return { action: "wait", id: write.id, ...delay, isDrift: isDriftCorrection(write) };
}

/** Keeps an object until another one is gone. `relation` starts the reason, such as "It is needed by x". */
export function waitUntilGone(id: string, relation: string): Stop {
  return { action: "wait", id, reason: `${relation}, which has to go first.` };
}

/** Like `waitUntilGone`, but holds the object if the other one is not on its way out. `other` is that object's step. */
export function keepBehind(other: Step | undefined, id: string, relation: string): Stop {
  const isLeaving = other !== undefined && (isWrite(other) || other.action === "wait");
  if (isLeaving) return waitUntilGone(id, relation);
  return { action: "hold", id, reason: `${relation}, which stays.` };
}
