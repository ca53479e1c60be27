// One pass over one target. Each round observes, diffs, plans, records and applies.

import { ApiError, orApiError } from "../lib/errors.ts";
import { kindOfId } from "../lib/kube/object.ts";
import type { Inventory } from "../model/inventory.ts";
import { isApply, isDriftCorrection, isStop, isWrite, type Stop, type Write } from "../model/step.ts";
import type { ObjectDiff } from "../plan/diff.ts";
import { entryPointOrder } from "../plan/guards/entry-points.ts";
import { NOT_FOR_READ_ONLY, without } from "../plan/guards/index.ts";
import type { PlanInput } from "../plan/input.ts";
import { nextInventory } from "../plan/next-inventory.ts";
import { type Plan, planTarget } from "../plan/plan.ts";
import { concernsMachines } from "../plan/recreation.ts";
import { dueWrites, stepsByUnit } from "../plan/steps.ts";
import { applyWrites } from "./apply.ts";
import type { Outcome, ReconcileRequest, TargetDependencies } from "./context.ts";
import { MOST_ROUNDS } from "./context.ts";
import { whoChanged } from "./drift-log.ts";
import { createLookups } from "./lookups.ts";
import { asInventoryError, type Observation, observe, type Round } from "./observe.ts";
import { createHolderLookup } from "./reported-holders.ts";

/**
 * Plans and writes in rounds, until nothing more can be done now. A deletion that waited for another runs in the
 * next round. The last round writes nothing, so the outcome is what was seen and not what was intended.
 */
export async function runPass(dependencies: TargetDependencies, request: ReconcileRequest): Promise<Outcome> {
  let written: Write[] = [];
  const missingParts: string[] = [];
  const warnings = new Map<string, readonly string[]>();
  const started = new Map<string, readonly string[]>();
  let changedInGit: ReadonlySet<string> | undefined;
  const isLastRound = createRoundLimit();
  let round: Round = { number: 1, applied: new Map(), refusals: [] };
  for (;;) {
    const observation = await observe(dependencies, request, round);
    const { input, stored, foreignOwner } = observation;
    missingParts.push(...(stored?.missingParts ?? []));
    const { plan, delayed } = await diffAndPlan(dependencies, request, input);
    logPlan(dependencies, round, plan);
    changedInGit ??= plan.changedInGit;
    const seen = { input, plan, delayed, changedInGit, missingParts, foreignOwner };
    const outcome = { ...seen, written, started, warnings, unfinished: false };
    if (input.isReadOnly || !(await isConfirmed(request, input, plan))) return outcome;

    const due = dueWrites(input, plan.steps);
    const writes = isLastRound(plan) || request.superseded?.() ? [] : due;
    const { inventory, allowed } = await record(dependencies, request, observation, { plan, writes });
    if (allowed.length === 0) return { ...outcome, input: { ...input, inventory }, unfinished: due.length > 0 };

    const { done, applied, refusals } = await write(dependencies, request, input, {
      writes: allowed,
      userOf: plan.userOf,
      doneBefore: written.length,
      warnings,
    });
    written = written.concat(done);
    noteStarted(started, input, plan, done);
    // A refused write may have lacked something that has just been written, so it gets another try then.
    round = { number: round.number + 1, applied, refusals: done.length > 0 ? [] : [...round.refusals, ...refusals] };
  }
}

/** The result is called once in each round. Entry points may form a chain of any length, so shortening it is free. */
function createRoundLimit(): (plan: Plan) => boolean {
  let roundsLeft = MOST_ROUNDS;
  let fewestInLine: number | undefined;
  return ({ stoppedBy }) => {
    const inLine = [...stoppedBy.values()].filter((guard) => guard === entryPointOrder.name).length;
    if (inLine >= (fewestInLine ?? 0)) roundsLeft--;
    fewestInLine = Math.min(inLine, fewestInLine ?? inLine);
    return roundsLeft === 0;
  };
}

function noteStarted(started: Map<string, readonly string[]>, input: PlanInput, plan: Plan, done: readonly Write[]) {
  for (const unit of stepsByUnit(input, done).keys()) {
    const clusters = plan.rolls.get(unit) ?? [];
    if (clusters.length > 0) started.set(unit, clusters);
  }
}

async function diffAndPlan(
  dependencies: TargetDependencies,
  request: ReconcileRequest,
  input: PlanInput,
): Promise<Pick<Outcome, "plan" | "delayed">> {
  const { differ, backend, history, earlierCommits, loadCommit, guards, log } = dependencies;
  const { head, reports, signal } = request;
  const diffs = await differ.diff({ input, backend, history, log, signal, abandoned: abandonedAtHead(request) });
  const lookups = createLookups(input, {
    history,
    head,
    earlierCommits,
    contents: (container) => backend.contents(container, signal),
    list: async (kind, scope) => (await backend.list?.(kind, scope, signal)) ?? [],
    reportedHolders: createHolderLookup({ head, traits: input.traits, loadCommit, reports }),
  });
  const plan = await planTarget(input, diffs, lookups, input.isReadOnly ? without(guards, NOT_FOR_READ_ONLY) : guards);

  // `diff` shows each change, and also says which of them would have to wait.
  const showsDelays = head.commit === undefined && (input.target.windows ?? input.target.rollout) !== undefined;
  if (!showsDelays) return { plan, delayed: [] };
  const paced = await planTarget(input, diffs, lookups, guards);
  const writes = new Set(plan.steps.filter(isWrite).map(({ id }) => id));
  return { plan, delayed: paced.steps.filter(isStop).filter(({ id }) => writes.has(id)) };
}

/** The objects that failed for good at this very commit. They are not tried again until the commit changes. */
function abandonedAtHead({ published, head }: ReconcileRequest): Map<string, Stop> {
  const abandoned = new Map<string, Stop>();
  if (published === "unreadable" || !published || published.revision !== head.commit) return abandoned;
  for (const { object: id, reason, final } of published.failed) {
    if (final) abandoned.set(id, { action: "fail", id, reason, final });
  }
  return abandoned;
}

async function isConfirmed({ confirm }: ReconcileRequest, { inventory }: PlanInput, plan: Plan): Promise<boolean> {
  const isFirstSync = inventory === undefined;
  return isFirstSync && confirm ? confirm(plan) : true;
}

/** Stores the inventory before the writes run. `allowed` are the writes that may run then. */
async function record(
  { backend, log }: TargetDependencies,
  { head, signal }: ReconcileRequest,
  { input, stored }: Observation,
  intent: { plan: Plan; writes: readonly Write[] },
): Promise<{ inventory: Inventory | undefined; allowed: readonly Write[] }> {
  const inventory = nextInventory(input, { ...intent, commit: input.isHealingOnly ? undefined : head.commit });
  if (!inventory || inventory === stored) return { inventory, allowed: intent.writes };
  const refusal = await orApiError(backend.saveInventory(inventory, signal));
  if (!(refusal instanceof ApiError)) {
    log.debug({ entries: inventory.entries.size }, "inventory saved");
    return { inventory, allowed: intent.writes };
  }
  const allowed = refusal.isAdmission ? intent.writes.filter((each) => mayRepairAdmission(input, stored, each)) : [];
  return allowed.length > 0 ? { inventory: stored, allowed } : asInventoryError(backend, "write")(refusal);
}

/**
 * A broken webhook can refuse the inventory itself. Its configuration, and what may run it, are then written anyway.
 * That orphans nothing, because the stored inventory lists them already.
 */
function mayRepairAdmission(input: PlanInput, stored: Inventory | undefined, { id }: Write): boolean {
  const { isAdmission, mayRunController } = input.traits.of(kindOfId(id));
  return Boolean(stored?.entries.has(id) && (isAdmission || mayRunController)) && !concernsMachines(input, id);
}

interface Batch extends Pick<Plan, "userOf"> {
  writes: readonly Write[];
  doneBefore: number;
  /** Takes in what the target says about each write. */
  warnings: Map<string, readonly string[]>;
}

async function write(
  { backend, differ, driftBackoff, clock, log }: TargetDependencies,
  request: ReconcileRequest,
  input: PlanInput,
  { writes, userOf, doneBefore, warnings }: Batch,
) {
  const done: Write[] = [];
  const applied = new Map<string, ObjectDiff>();
  const refusals = await applyWrites(writes, {
    input,
    backend,
    userOf,
    signal: request.signal,
    superseded: () => request.superseded?.() ?? false,
    onWritten(step, result) {
      done.push(step);
      warnings.set(step.id, (result && backend.warningsOf?.(result)) ?? []);
      if (result) applied.set(step.id, differ.applied(input, step.id, result));
      const by = isDriftCorrection(step) ? whoChanged(backend, step) : undefined;
      if (isDriftCorrection(step)) driftBackoff.corrected(step, by, clock.now());
      log.debug({ object: step.id, action: step.action, ...(isApply(step) && { cause: step.cause }), by }, "written");
      request.onProgress?.(doneBefore + done.length, doneBefore + writes.length);
    },
  });
  return { done, applied, refusals };
}

function logPlan({ log, redactor }: TargetDependencies, { number: round }: Round, { steps, stoppedBy }: Plan): void {
  const stops = steps.filter(isStop);
  log.debug({ round, writes: steps.length - stops.length, stops: stops.length }, "planned");
  for (const { id, action, reason, approval } of stops) {
    log.debug(
      { round, object: id, action, guard: stoppedBy.get(id), reason: redactor.redact(reason), approval },
      "stopped",
    );
  }
}
