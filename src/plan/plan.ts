import { groupBy, lazy } from "../lib/collections.ts";
import type { Entry, Removal, Rolling } from "../model/inventory.ts";
import type { Delete } from "../model/step.ts";
import { type Create, isApply, isStop, isWrite, type Step, type Stop, type Update, type Write } from "../model/step.ts";
import { checkApprovals, type RemovalHistory } from "./guards/approvals.ts";
import { afterTheirContents, whileWantedInside } from "./guards/containers.ts";
import { afterTheirClusters, afterTheirRoots, whileNeeded } from "./guards/dependents.ts";
import type { PlanInput } from "./input.ts";
import { proposeRemovals } from "./prune.ts";

/** How one wanted object stands. Without a step, it is in sync. */
export interface ObjectDiff {
  step?: Step;
  /** Present if the object exists. */
  uid?: string | undefined;
  digests?: NonNullable<Entry["settled"]>;
}

export interface Plan {
  diffs: ReadonlyMap<string, ObjectDiff>;
  /** At most one for each object. */
  steps: readonly Step[];
  /** All drift, whether or not it may be corrected. */
  drift: readonly (Create | Update)[];
  forget: readonly string[];
  marks: ReadonlyMap<string, Removal>;
  /** By unit, on a paced target: those that are under way once the writes have run. */
  rolling?: ReadonlyMap<string, Rolling>;
}

/** Puts together what to do. Without `evidence`, nothing is removed. */
export function makePlan(
  input: PlanInput,
  diffs: ReadonlyMap<string, ObjectDiff>,
  evidence: RemovalHistory | undefined,
): Omit<Plan, "drift"> {
  const applies = [...diffs.values()].flatMap(({ step }) => step ?? []);
  const removals = evidence ? proposeRemovals(input, evidence.removed) : { steps: [], forget: [] };
  const amended = amendByUnit(input, [...applies, ...removals.steps]);
  const routine = new Set(amended.filter((step) => step.action === "delete" && step.routine).map(({ id }) => id));
  const candidates = removals.steps.flatMap(
    ({ action, id }) => (action === "delete" && !routine.has(id) && input.inventory?.entries.get(id)) || [],
  );
  const { holds, marks } = checkApprovals(input, candidates, evidence ?? { removed: new Map(), poolNames: new Map() });
  const consented = amended
    .map((step) => whileWantedInside(input, step))
    .map((step) => (step.action === "delete" && withConsequence(holds.get(step.id), step)) || step);
  return {
    diffs,
    steps: [afterTheirRoots, whileNeeded, afterTheirClusters, afterTheirContents].reduce(
      (steps, guard) => guard(input, steps),
      consented,
    ),

    forget: removals.forget,
    marks,
  };
}

function withConsequence(hold: Stop | undefined, { consequence }: Delete): Stop | undefined {
  return hold && consequence ? { ...hold, reason: `${consequence} ${hold.reason}` } : hold;
}

/** The unit that each object belongs to, or belonged to when git last had it. */
export function ownerLookup({ units, inventory }: PlanInput): (id: string) => Pick<Entry, "unit" | "provider"> {
  const wanted = new Map<string, Pick<Entry, "unit" | "provider">>();
  for (const { name, provider, members } of units) {
    for (const { id } of members) wanted.set(id, { unit: name, provider });
  }
  return (id) => wanted.get(id) ?? inventory?.entries.get(id) ?? { unit: id, provider: "" };
}

function amendByUnit(input: PlanInput, steps: readonly Step[]): Step[] {
  if (steps.length === 0) return [];
  const ownerOf = ownerLookup(input);
  const { fleet, target, live, now, desired, inventory } = input;
  const entries = inventory?.entries ?? new Map<string, Entry>();
  const units = new Map(input.units.map((unit) => [unit.name, unit]));
  const members = lazy(() => groupBy(new Set([...desired.keys(), ...entries.keys()]), (id) => ownerOf(id).unit));
  const stepped = new Set(steps.map(({ id }) => id));
  const hasStep = (id: string) => stepped.has(id);
  const known = lazy(() => [...members().keys()].filter((name) => desired.has(name) || entries.has(name)));
  return [...groupBy(steps, ({ id }) => ownerOf(id).unit)].flatMap(([name, own]) => {
    const { provider: providerName } = ownerOf(own[0].id);
    const provider = input.providers.find((each) => each.name === providerName);
    const obstacle = own.find((step) => isStop(step) && input.desired.has(step.id));
    // Half of a change can be worse than none.
    const whole = obstacle ? own.map((step) => (isWrite(step) ? waitFor(obstacle.id, step) : step)) : own;
    const unit = units.get(name);
    const policy = (unit ?? entries.get(name) ?? entries.get(own[0].id))?.policy;
    const context = {
      name,
      unit,
      units: input.units,
      hasStep,
      members: () => members().get(name) ?? [],
      known,
      policy,
      fleet,
      target,
      live,
      now,
    };
    return provider?.steps?.(whole, context) ?? whole;
  });
}

export function waitFor(other: string, { id }: Write): Stop {
  return { action: "wait", id, reason: `It changes together with ${other}, which cannot be applied now.` };
}

export function dueWrites({ target }: PlanInput, steps: readonly Step[]): Write[] {
  return steps
    .filter(isWrite)
    .filter((write) => !isApply(write) || write.cause === "git" || target.drift === "correct");
}
