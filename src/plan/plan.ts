// The planner. `plan`, `diff`, `sync` and the daemon all get their steps from `planTarget`.

import type { Removal } from "../model/inventory.ts";
import type { Repair } from "../model/provider.ts";
import { type Apply, comesFromGit, isDriftCorrection, isStop, type Step } from "../model/step.ts";
import type { ObjectDiff } from "./diff.ts";
import { rolledUnits } from "./effects.ts";
import type { Guard, PlanNotes, Progress } from "./guard.ts";
import { originOf } from "./guards/entry-points.ts";
import type { PlanInput } from "./input.ts";
import type { Lookups } from "./lookups.ts";
import { proposePruning } from "./prune.ts";
import { proposeRepairs } from "./repairs.ts";

export interface Plan {
  diffs: ReadonlyMap<string, ObjectDiff>;
  /** At most one for each object. */
  steps: readonly Step[];
  /** By object: the name of the guard that made its stop. A stop that came from the diff has none. */
  stoppedBy: ReadonlyMap<string, string>;
  /** All drift, including drift that is held or only reported. */
  drift: readonly Apply[];
  /** The inventory entries to drop without deleting anything. */
  forget: readonly string[];
  /** By object: what the inventory must remember about its removal. */
  removals: ReadonlyMap<string, Removal>;
  /** By unit, on a target with a stage or a rollout: the units that are under way once the writes have run. */
  rolling: ReadonlyMap<string, Progress>;
  /** The units that differ from what is live because git has changed, whether or not they may be written now. */
  changedInGit: ReadonlySet<string>;
  /** By each of those units: the clusters whose machines its writes replace. */
  rolls: ReadonlyMap<string, readonly string[]>;
  /** The machines that must leave their servers. Their steps are among `steps`. */
  repairs: readonly Repair[];
  /** The service account as which an object must be written, if its entry point names one. */
  userOf(id: string): string | undefined;
}

/** Proposes a step for each object that differs or is no longer desired, then lets each guard in turn amend them. */
export async function planTarget(
  input: PlanInput,
  diffs: ReadonlyMap<string, ObjectDiff>,
  lookups: Lookups,
  guards: readonly Guard[],
): Promise<Plan> {
  const differences: Step[] = [];
  for (const { step } of diffs.values()) {
    if (step) differences.push(step);
  }
  const pruning = await proposePruning(input, lookups);
  const notes: PlanNotes = {
    proposed: [...differences, ...pruning.steps],
    diffs,
    removed: pruning.removed,
    effects: new Map(),
    awaitingPredecessor: new Set(),
    removals: new Map(),
    rolling: new Map(),
  };

  let steps = notes.proposed;
  const stoppedBy = new Map<string, string>();
  for (const guard of guards) {
    const earlierStops = new Set(steps.filter(isStop));
    steps = await guard.apply(steps, input, lookups, notes);
    for (const stop of steps.filter(isStop)) {
      if (!earlierStops.has(stop)) stoppedBy.set(stop.id, guard.name);
    }
  }

  const changedInGit = new Set(notes.proposed.filter(comesFromGit).map(({ id }) => input.unitOf(id).unit));
  const rolls = new Map([...changedInGit].map((unit) => [unit, rolledUnits(notes.effects.get(unit) ?? [])]));
  // A machine that git itself has is judged by the guards alone.
  const repairs = proposeRepairs(input).filter(
    ({ step }) => !input.desired.has(step.id) && !input.inventory?.entries.has(step.id),
  );
  return {
    repairs,
    changedInGit,
    rolls,
    userOf: (id) => originOf(id, input, notes)?.entryPoint.user,
    diffs,
    steps: [...steps, ...repairs.map(({ step }) => step)],
    stoppedBy,
    drift: differences.filter(isDriftCorrection),
    forget: pruning.forget,
    removals: notes.removals,
    rolling: notes.rolling,
  };
}
