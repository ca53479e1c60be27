// One pass over one target. Each round observes, diffs, plans, records and applies. Read this file first.

import type { Inventory } from "../model/inventory.ts";
import { isDriftCorrection, isStop, type Stop, type Write } from "../model/step.ts";
import type { ObjectDiff } from "../plan/diff.ts";
import type { Guard } from "../plan/guard.ts";
import { NOT_FOR_READ_ONLY, without } from "../plan/guards/index.ts";
import type { PlanInput } from "../plan/input.ts";
import { nextInventory } from "../plan/next-inventory.ts";
import { type Plan, planTarget } from "../plan/plan.ts";
import { dueWrites } from "../plan/steps.ts";
import { applyWrites } from "./apply.ts";
import type { Outcome, ReconcileRequest, TargetDependencies } from "./context.ts";
import { createLookups } from "./lookups.ts";
import { asInventoryError, type Observation, observe, type Round } from "./observe.ts";
import { whoChanged } from "./status.ts";

/** Enough for the chain of a teardown: the root, its members, what those need, and their namespace. */
const MOST_ROUNDS = 8;

/**
 * Plans and writes in rounds, until nothing more can be done now. A deletion that waited for another runs in the
 * next round. The last round writes nothing, so the outcome is what was seen and not what was intended.
 */
export async function runPass(dependencies: TargetDependencies, request: ReconcileRequest): Promise<Outcome> {
  let written: Write[] = [];
  let round: Round = { number: 1, applied: new Map(), refusals: [] };
  for (;;) {
    const observation = await observe(dependencies, request, round);
    const { input } = observation;
    const foreignOwner = foreignOwnerOf(input, request);
    const isReadOnly = foreignOwner !== undefined || isReportOnly(dependencies, request);
    const guards = isReadOnly ? without(dependencies.guards, NOT_FOR_READ_ONLY) : dependencies.guards;
    const plan = await diffAndPlan(dependencies, request, input, guards);
    logPlan(dependencies, round, plan);
    if (isReadOnly || !(await isConfirmed(request, input, plan))) {
      return { input, plan, written, foreignOwner, unfinished: false };
    }

    const due = dueWrites(input, plan.steps);
    const writes = round.number === MOST_ROUNDS || request.superseded?.() ? [] : due;
    const inventory = await record(dependencies, request, observation, { plan, writes });
    if (writes.length === 0) {
      return { input: { ...input, inventory }, plan, written, foreignOwner, unfinished: due.length > 0 };
    }

    const { done, applied, refusals } = await write(dependencies, request, input, {
      writes,
      doneBefore: written.length,
    });
    written = written.concat(done);
    // A refused write may have lacked something that has just been written, so it gets another try then.
    round = { number: round.number + 1, applied, refusals: done.length > 0 ? [] : [...round.refusals, ...refusals] };
  }
}

function isReportOnly({ reportOnly }: TargetDependencies, { target, head }: ReconcileRequest): boolean {
  // Broken settings may have been meant to suspend the target.
  const hasBrokenSettings = head.desired.fleet === undefined;
  return reportOnly || target.suspend !== undefined || hasBrokenSettings;
}

/** Says whom the target's inventory belongs to, if that is not us. */
function foreignOwnerOf(
  { inventory, fleet, target, adopt }: PlanInput,
  { siblings }: ReconcileRequest,
): string | undefined {
  const owner = inventory?.header;
  if (!owner || (owner.fleet === fleet.name && owner.target === target.name)) return undefined;
  if (owner.fleet === fleet.name && siblings.includes(owner.target)) {
    return `This cluster is already target ${owner.target}. Give each target the context of its own cluster.`;
  }
  if (adopt) return undefined;
  const advice = "If that is out of date, stop the other installation and run once with --adopt.";
  return `This cluster belongs to fleet ${owner.fleet}, target ${owner.target}. ${advice}`;
}

async function diffAndPlan(
  dependencies: TargetDependencies,
  request: ReconcileRequest,
  input: PlanInput,
  guards: readonly Guard[],
): Promise<Plan> {
  const { differ, backend, history, log } = dependencies;
  const { head, signal } = request;
  const diffs = await differ.diff({ input, backend, history, log, signal, abandoned: abandonedAtHead(request) });
  const lookups = createLookups(history, head, input, (container) => backend.contents(container, signal));
  return planTarget(input, diffs, lookups, guards);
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
  { backend, differ, driftBackoff, clock }: TargetDependencies,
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
      if (isDriftCorrection(step)) driftBackoff.corrected(step, whoChanged(backend, step), clock.now());
      request.onProgress?.(doneBefore + done.length, doneBefore + writes.length);
    },
  });
  return { done, applied, refusals };
}

function logPlan({ log }: TargetDependencies, { number: round }: Round, { steps, stoppedBy }: Plan): void {
  const stops = steps.filter(isStop);
  log.debug({ round, writes: steps.length - stops.length, stops: stops.length }, "planned");
  for (const { id, action } of stops) log.debug({ round, object: id, action, guard: stoppedBy.get(id) }, "stopped");
}
