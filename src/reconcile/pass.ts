// One pass over one target. Each round observes, diffs, plans, records and applies.

import type { Inventory } from "../model/inventory.ts";
import { isApply, isDriftCorrection, isStop, isWrite, type Stop, type Write } from "../model/step.ts";
import type { ObjectDiff } from "../plan/diff.ts";
import { NOT_FOR_READ_ONLY, without } from "../plan/guards/index.ts";
import type { PlanInput } from "../plan/input.ts";
import { nextInventory } from "../plan/next-inventory.ts";
import { type Plan, planTarget } from "../plan/plan.ts";
import { dueWrites } from "../plan/steps.ts";
import { applyWrites } from "./apply.ts";
import type { Outcome, ReconcileRequest, TargetDependencies } from "./context.ts";
import { MOST_ROUNDS } from "./context.ts";
import { createLookups } from "./lookups.ts";
import { asInventoryError, type Observation, observe, type Round } from "./observe.ts";
import { createHolderLookup } from "./reported-holders.ts";
import { whoChanged } from "./status.ts";

/**
 * Plans and writes in rounds, until nothing more can be done now. A deletion that waited for another runs in the
 * next round. The last round writes nothing, so the outcome is what was seen and not what was intended.
 */
export async function runPass(dependencies: TargetDependencies, request: ReconcileRequest): Promise<Outcome> {
  let written: Write[] = [];
  const missingParts: string[] = [];
  let round: Round = { number: 1, applied: new Map(), refusals: [] };
  for (;;) {
    const observation = await observe(dependencies, request, round);
    const { input, stored, foreignOwner } = observation;
    missingParts.push(...(stored?.missingParts ?? []));
    const { plan, delayed } = await diffAndPlan(dependencies, request, input);
    logPlan(dependencies, round, plan);
    const outcome = { input, plan, delayed, written, missingParts, foreignOwner, unfinished: false };
    if (input.isReadOnly || !(await isConfirmed(request, input, plan))) return outcome;

    const due = dueWrites(input, plan.steps);
    const writes = round.number === MOST_ROUNDS || request.superseded?.() ? [] : due;
    const inventory = await record(dependencies, request, observation, { plan, writes });
    if (writes.length === 0) return { ...outcome, input: { ...input, inventory }, unfinished: due.length > 0 };

    const { done, applied, refusals } = await write(dependencies, request, input, {
      writes,
      doneBefore: written.length,
    });
    written = written.concat(done);
    // A refused write may have lacked something that has just been written, so it gets another try then.
    round = { number: round.number + 1, applied, refusals: done.length > 0 ? [] : [...round.refusals, ...refusals] };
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

/** Stores the inventory before the writes run. */
async function record(
  { backend, log }: TargetDependencies,
  { head, signal }: ReconcileRequest,
  { input, stored }: Observation,
  intent: { plan: Plan; writes: readonly Write[] },
): Promise<Inventory | undefined> {
  const inventory = nextInventory(input, { ...intent, commit: input.isHealingOnly ? undefined : head.commit });
  if (inventory && inventory !== stored) {
    await backend.saveInventory(inventory, signal).catch(asInventoryError(backend, "write"));
    log.debug({ entries: inventory.entries.size }, "inventory saved");
  }
  return inventory;
}

async function write(
  { backend, differ, driftBackoff, clock, log }: TargetDependencies,
  request: ReconcileRequest,
  input: PlanInput,
  { writes, doneBefore }: { writes: readonly Write[]; doneBefore: number },
) {
  const done: Write[] = [];
  const applied = new Map<string, ObjectDiff>();
  const refusals = await applyWrites(writes, {
    input,
    backend,
    signal: request.signal,
    superseded: () => request.superseded?.() ?? false,
    onWritten(step, result) {
      done.push(step);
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
