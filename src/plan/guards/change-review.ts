// Reviews each unit's change before it is applied. A pull request would have caught these, but a push can skip that.

import { someOf } from "../../lib/text.ts";
import { isApply, type Step, type Stop, type Update } from "../../model/step.ts";
import { SYNC_RULES } from "../../model/sync-rules.ts";
import { rootOf } from "../../model/unit.ts";
import { commitsBeforeEdit, type UnitWrites } from "../asked-for.ts";
import type { Guard, PlanNotes } from "../guard.ts";
import { examinedMembers, type PlanInput } from "../input.ts";
import type { ChangeError, Lookups } from "../lookups.ts";
import { dueWrites, stepsById, stepsByUnit } from "../steps.ts";
import { holdUnlessWaived } from "../waivers.ts";

/** It puts a stop on the root of each unit that fails. `wholeUnit` then makes the unit's other writes wait. */
export const changeReview: Guard = {
  name: "change-review",
  scope: "unit",
  async apply(steps, input, lookups, notes) {
    const stops = new Map<string, Stop>();
    for (const [name, writes] of stepsByUnit(input, dueWrites(input, steps).filter(isApply))) {
      const unit = input.desiredUnit(name);
      const stop = unit && (await review(input, { unit, writes }, lookups, notes));
      if (stop) stops.set(stop.id, stop);
    }
    return stops.size > 0 ? withStops(steps, input, stops) : steps;
  },
};

/** A root may have had no step. Going through the desired objects puts its stop before the rest of its unit. */
function withStops(steps: readonly Step[], input: PlanInput, stops: ReadonlyMap<string, Stop>): Step[] {
  const byId = stepsById(steps);
  const ofDesired: Step[] = [];
  for (const { id } of examinedMembers(input)) {
    const step = stops.get(id) ?? byId.get(id);
    if (step) ofDesired.push(step);
  }
  return [...ofDesired, ...steps.filter(({ id }) => !input.desired.has(id))];
}

async function review(
  input: PlanInput,
  change: UnitWrites,
  lookups: Lookups,
  notes: PlanNotes,
): Promise<Stop | undefined> {
  const id = rootOf(change.unit);
  const blockedBy = change.unit.blockedBy?.(input.live);
  if (blockedBy) return { action: "block", id, reason: blockedBy };

  const [first, ...more] = await errorsOf(input, change, lookups, notes);
  if (!first) return droppedByAdoption(input, change);
  const others = more.length > 0 ? ` (and ${more.length} more)` : "";
  const reason = `${first.file}:${first.line}: ${first.message}${others}. ${first.fix}`;
  return { action: "block", id, reason, ...(first.waiver && { approval: first.waiver }) };
}

/**
 * Runs the rules of `validate --base` from each commit that the unit was applied from.
 * Where those commits do not describe what is live, the live objects are the base too.
 */
async function errorsOf(
  input: PlanInput,
  change: UnitWrites,
  lookups: Lookups,
  { diffs }: PlanNotes,
): Promise<readonly ChangeError[]> {
  const { unit, writes } = change;
  // A cluster under a new name is a new unit, but it may keep members that are live.
  const hasPast = input.live.get(rootOf(unit)).state === "present" || updatesIn(writes).length > 0;
  if (!hasPast || !writes.some(({ cause }) => cause === "git")) return [];
  const baselines = await Promise.all(commitsBeforeEdit(input, change).map((commit) => lookups.baseline(unit, commit)));
  const errors = baselines.flatMap((baseline) => baseline.errors).filter(isUndecided);
  if (errors.length > 0) return errors;

  const updates = updatesIn(writes).filter(({ fields }) => fields.length > 0);
  const isAsWeLeftIt = ({ id }: Update) =>
    input.inventory?.entries.get(id)?.settled?.live === diffs.get(id)?.digests?.live;
  const hasHistory = baselines.length > 0 && baselines.every((baseline) => baseline.unit);
  if (updates.length === 0 || (hasHistory && updates.every(isAsWeLeftIt))) return [];
  return lookups.errorsAgainstLive(unit, updates).filter(isUndecided);
}

/** A write that has come this far has passed its dry run, so the live object can take it. */
function isUndecided({ refused }: ChangeError): boolean {
  return refused !== "unless-recreated";
}

/** Any field that the former owner set on a cluster or server may be what keeps its machines as they are. */
function droppedByAdoption(input: PlanInput, { unit, writes }: UnitWrites): Stop | undefined {
  if (!unit.machines && !input.traits.carriesMachines(unit.name)) return undefined;
  const dropped = updatesIn(writes).flatMap(({ id, dropped = [] }) => dropped.map((path) => ({ id, path })));
  if (dropped.length === 0) return undefined;
  const named = someOf(dropped.map(({ id, path }) => `${path} of ${id}`));
  return holdUnlessWaived(input, rootOf(unit), {
    rule: SYNC_RULES.unaskedReplacement,
    unit: unit.name,
    change: dropped,
    reason: `Adopting it would remove what its former owner set and git lacks: ${named}. Make git match the live object, or approve.`,
  });
}

function updatesIn(writes: UnitWrites["writes"]): Update[] {
  return writes.filter((write) => write.action === "update");
}
