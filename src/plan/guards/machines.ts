// Reviews each unit's change before it is applied. A pull request would have caught these, but a push can skip that.

import { digest } from "../../lib/digest.ts";
import { sameJson, valueAt } from "../../lib/json.ts";
import { parsePointer } from "../../lib/json-pointer.ts";
import { count, someOf } from "../../lib/text.ts";
import { approvalLine, isApproved, poolName, UNASKED_REPLACEMENT } from "../../model/approvals.ts";
import { impactOf, removedGroups } from "../../model/machines.ts";
import { type Create, type FieldChange, isApply, type Step, type Stop, type Update } from "../../model/step.ts";
import { rootOf, type Unit } from "../../model/unit.ts";
import type { Guard } from "../guard.ts";
import { appliedCommits, type PlanInput } from "../input.ts";
import type { Baseline } from "../lookups.ts";
import { replacingChanges } from "../replacing-fields.ts";
import { dueWrites, stepsById, stepsByUnit } from "../steps.ts";

/** One unit's change. */
export interface UnitChange {
  unit: Unit;
  writes: readonly (Create | Update)[];
  /** The unit at each commit that it was applied from. Empty if it is new, or if git has not changed it. */
  baselines: readonly Baseline[];
}

export const machineChanges: Guard = {
  name: "machine-changes",
  scope: "unit",
  async apply(steps, input, lookups) {
    const changes: UnitChange[] = [];
    for (const [name, writes] of stepsByUnit(input, dueWrites(input, steps).filter(isApply))) {
      const unit = input.desiredUnit(name);
      if (!unit) continue;
      const commits = commitsBeforeEdit(input, unit, writes);
      const baselines = await Promise.all(commits.map((commit) => lookups.baseline(unit, commit)));
      changes.push({ unit, writes, baselines });
    }
    return withReviews(steps, input, changes);
  },
};

function commitsBeforeEdit(input: PlanInput, unit: Unit, writes: UnitChange["writes"]): string[] {
  const root = rootOf(unit);
  const isEdited = writes.some(({ cause }) => cause === "git") && input.live.get(root).state === "present";
  // The root counts too: a change that only adds members has no entry of its own that names a commit.
  return isEdited ? appliedCommits(input, [root, ...writes.map(({ id }) => id)]) : [];
}

/** Puts a stop on the root of each unit whose change must not be applied. The unit's other writes then wait for it. */
export function withReviews(steps: readonly Step[], input: PlanInput, changes: readonly UnitChange[]): readonly Step[] {
  const stops = new Map<string, Stop>();
  for (const change of changes) {
    const stop = review(input, change);
    if (stop) stops.set(rootOf(change.unit), stop);
  }
  if (stops.size === 0) return steps;

  // A root may have had no step. Going through the desired objects puts its stop before the rest of its unit.
  const byId = stepsById(steps);
  const ofDesired: Step[] = [];
  for (const id of input.desired.keys()) {
    const step = stops.get(id) ?? byId.get(id);
    if (step) ofDesired.push(step);
  }
  return [...ofDesired, ...steps.filter(({ id }) => !input.desired.has(id))];
}

function review(input: PlanInput, change: UnitChange): Stop | undefined {
  const blockedBy = change.unit.blockedBy?.(input.live);
  if (blockedBy) return { action: "block", id: rootOf(change.unit), reason: blockedBy };
  return (
    brokenRule(change) ??
    removedPool(input, change) ??
    droppedByAdoption(input, change) ??
    unaskedReplacement(input, change)
  );
}

/** The change breaks one of the rules that `validate --base` runs. */
function brokenRule({ unit, baselines }: UnitChange): Stop | undefined {
  const [first, ...more] = baselines.flatMap(({ errors }) => errors);
  if (!first) return undefined;
  const others = more.length > 0 ? ` (and ${more.length} more)` : "";
  const reason = `${first.file}:${first.line}: ${first.message}${others}. ${first.fix}`;
  return { action: "block", id: rootOf(unit), reason, approval: first.waiver };
}

/** A pool without an object of its own is deleted by an update, which the guards on deletions never see. */
function removedPool({ fleet, target }: PlanInput, { unit, baselines }: UnitChange): Stop | undefined {
  const removed = baselines.flatMap((old) => removedGroups(old.unit?.machines?.() ?? [], unit.machines?.() ?? []));
  const approvalFor = (pool: string) => ({ target: target.name, delete: poolName(unit.name, pool) });
  const pool = removed.find(({ id, name }) => id === undefined && !isApproved(fleet, approvalFor(name)));
  if (!pool) return undefined;
  const reason = `The change removes its pool ${pool.name}, with ${count(pool.count, "machine")}. That needs an approval by name.`;
  return { action: "hold", id: unit.name, reason, approval: approvalLine(approvalFor(pool.name)) };
}

/** Any field that the former owner set on a cluster or server may be what keeps its machines as they are. */
function droppedByAdoption(input: PlanInput, { unit, writes }: UnitChange): Stop | undefined {
  if (!unit.machines && !input.traits.carriesMachines(unit.name)) return undefined;
  const dropped = updatesIn(writes).flatMap(({ id, dropped = [] }) => dropped.map((path) => ({ id, path })));
  return holdUnlessWaived(input, unit, dropped, "Adopting it would remove what its former owner set and git lacks");
}

function unaskedReplacement(input: PlanInput, { unit, writes, baselines }: UnitChange): Stop | undefined {
  const unasked = updatesIn(writes).flatMap((update) => {
    const isAskedFor = (field: FieldChange) =>
      update.cause === "git" && baselines.some((old) => changedInGit(old.unit, unit, update.id, field));
    return replacingChanges(input.traits, update)
      .filter((field) => !isAskedFor(field))
      .map((field) => ({ id: update.id, ...field }));
  });
  return holdUnlessWaived(input, unit, unasked, "Applying would replace machines, and no commit asked for that");
}

function updatesIn(writes: UnitChange["writes"]): Update[] {
  return writes.filter((write) => write.action === "update");
}

/** The waiver holds a digest of the fields, so it covers this change and no later one. */
function holdUnlessWaived(
  { fleet, target }: PlanInput,
  unit: Unit,
  fields: { id: string; path: string }[],
  cause: string,
): Stop | undefined {
  if (fields.length === 0) return undefined;
  const waiver = { target: target.name, waive: UNASKED_REPLACEMENT.id, unit: unit.name, to: digest(fields) };
  if (isApproved(fleet, waiver)) return undefined;
  const named = someOf(fields.map(({ id, path }) => `${path} of ${id}`));
  const reason = `${cause}: ${named}. Make git match the live object, or approve.`;
  return { action: "hold", id: rootOf(unit), reason, approval: approvalLine(waiver) };
}

/** Whether the commits between `before` and `unit` changed this field of the member `id`. */
function changedInGit(before: Unit | undefined, unit: Unit, id: string, { path }: FieldChange): boolean {
  if (!before) return false;
  // The names of rendered objects depend on what is live, so there we compare the machines and not the objects.
  if (unit.sources) {
    return impactOf(before.machines?.() ?? [], unit.machines?.() ?? []).some(({ replaced }) => replaced > 0);
  }
  const old = before.members.find((member) => member.id === id)?.object;
  const now = unit.members.find((member) => member.id === id)?.object;
  if (old === undefined) return false;
  const field = parsePointer(path);
  return old.apiVersion !== now?.apiVersion || !sameJson(valueAt(old, ...field), valueAt(now, ...field));
}
