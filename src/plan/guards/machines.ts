import { groupBy } from "../../lib/collections.ts";
import { digest } from "../../lib/digest.ts";
import type { Json } from "../../lib/json.ts";
import { objectAt, sameJson, stringAt, valueAt } from "../../lib/json.ts";
import { parsePointer } from "../../lib/json-pointer.ts";
import { kindOfId } from "../../lib/kube/object.ts";
import { count, someOf } from "../../lib/text.ts";
import { approvalLine, isApproved, poolName, UNASKED_REPLACEMENT } from "../../model/approvals.ts";
import type { Finding } from "../../model/finding.ts";
import { impactOf, removedGroups } from "../../model/machines.ts";
import type { Create, FieldChange, Stop, Update } from "../../model/step.ts";
import { isApply } from "../../model/step.ts";
import type { Unit } from "../../model/unit.ts";
import { rootOf } from "../../model/unit.ts";
import type { PlanInput } from "../input.ts";
import { revisionOf } from "../input.ts";
import type { ObjectDiff } from "../plan.ts";
import { ownerLookup } from "../plan.ts";

// What a pull request's review would have caught, checked again before applying: a push can skip the review.

/** A unit at a commit that it was last applied from. */
export interface Baseline {
  /** Undefined if that commit is lost, or lacks the unit. */
  unit: Unit | undefined;
  /** The errors in the change from there that concern this unit, and are not waived. */
  breaches: readonly (Finding & { waiver: string })[];
}

/** Why a unit's writes must not run. The Stop is its root's, so that the whole unit waits. */
export function review(
  input: PlanInput,
  unit: Unit,
  writes: readonly (Create | Update)[],
  baselines: readonly Baseline[],
): Stop | undefined {
  const id = rootOf(unit);
  const obstacle = unit.blockedBy?.(input.live);
  if (obstacle) return { action: "block", id, reason: obstacle };
  const [breach, ...more] = baselines.flatMap(({ breaches }) => breaches);
  if (breach) {
    const others = more.length > 0 ? ` (and ${more.length} more)` : "";
    const reason = `${breach.file}:${breach.line}: ${breach.message}${others}. ${breach.fix}`;
    return { action: "block", id, reason, approval: breach.waiver };
  }
  return (
    droppedPool(input, unit, baselines) ??
    droppedByAdoption(input, unit, writes) ??
    unaskedReplacement(input, unit, writes, baselines)
  );
}

/** A pool without an object of its own is deleted by an update, which the deletion guards would never see. */
function droppedPool({ fleet, target }: PlanInput, unit: Unit, baselines: readonly Baseline[]): Stop | undefined {
  const dropped = baselines.flatMap((baseline) =>
    removedGroups(baseline.unit?.machines?.() ?? [], unit.machines?.() ?? []),
  );
  const approvalFor = (name: string) => ({ target: target.name, delete: poolName(unit.name, name) });
  const group = dropped.find(({ id, name }) => id === undefined && !isApproved(fleet, approvalFor(name)));
  if (!group) return undefined;
  const reason = `The change removes its pool ${group.name}, with ${count(group.count, "machine")}. That needs an approval by name.`;
  return { action: "hold", id: unit.name, reason, approval: approvalLine(approvalFor(group.name)) };
}

function unaskedReplacement(
  input: PlanInput,
  unit: Unit,
  writes: readonly (Create | Update)[],
  baselines: readonly Baseline[],
): Stop | undefined {
  const unasked = writes.flatMap((write) => {
    if (write.action === "create") return [];
    const fields = replacingChanges(input, write);
    const isAsked = (field: FieldChange) =>
      write.cause === "git" && baselines.some((baseline) => wasAskedFor(baseline.unit, unit, write.id, field));
    return fields.filter((field) => !isAsked(field)).map((field) => ({ id: write.id, ...field }));
  });
  return unlessWaived(input, unit, unasked, "Applying would replace machines, and no commit asked for that");
}

/** Whatever the former owner set on a cluster or server may be holding its machines as they are. */
function droppedByAdoption(input: PlanInput, unit: Unit, writes: readonly (Create | Update)[]): Stop | undefined {
  if (!unit.machines && !input.traits.carriesMachines(unit.name)) return undefined;
  const dropped = writes.flatMap((write) =>
    write.action === "update" ? (write.dropped ?? []).map((path) => ({ id: write.id, path })) : [],
  );
  return unlessWaived(input, unit, dropped, "Adopting it would remove what its former owner set and git lacks");
}

function unlessWaived(
  { fleet, target }: PlanInput,
  unit: Unit,
  fields: { id: string; path: string }[],
  cause: string,
): Stop | undefined {
  const waiver = { target: target.name, waive: UNASKED_REPLACEMENT.id, unit: unit.name, to: digest(fields) };
  if (fields.length === 0 || isApproved(fleet, waiver)) return undefined;
  const reason = `${cause}: ${someOf(fields.map(({ id, path }) => `${path} of ${id}`))}. Make git match the live object, or approve.`;
  return { action: "hold", id: rootOf(unit), reason, approval: approvalLine(waiver) };
}

export function replacingChanges({ traits }: PlanInput, { id, live, predicted, fields }: Update): FieldChange[] {
  const replacing = (traits.of(kindOfId(id)).replacingFields ?? []).filter((pointer) =>
    differsAt(live, predicted, parsePointer(pointer)),
  );
  return fields.filter(({ path }) => replacing.some((pointer) => overlaps(path, pointer)));
}

/** A pool that only one side has is added or removed, and replaces nothing. */
function differsAt(a: Json | undefined, b: Json | undefined, [step, ...rest]: readonly string[]): boolean {
  if (step === undefined) return !sameJson(a, b);
  if (step !== "*") return differsAt(valueAt(a, step), valueAt(b, step), rest);
  const others = childrenByName(b);
  return [...childrenByName(a)].some(([name, child]) => others.has(name) && differsAt(child, others.get(name), rest));
}

function childrenByName(value: Json | undefined): Map<string, Json> {
  if (!Array.isArray(value)) return new Map(Object.entries(objectAt(value)));
  return new Map(value.map((item, index) => [stringAt(item, "name") ?? String(index), item]));
}

/** One pointer is at or under the other. */
function overlaps(path: string, pointer: string): boolean {
  const steps = parsePointer(path);
  return parsePointer(pointer)
    .slice(0, steps.length)
    .every((step, index) => step === "*" || step === steps[index]);
}

function wasAskedFor(before: Unit | undefined, unit: Unit, id: string, { path }: FieldChange): boolean {
  if (!before) return false;
  // Rendered names depend on what is live, so there the machines are compared, not the objects.
  if (unit.sources)
    return impactOf(before.machines?.() ?? [], unit.machines?.() ?? []).some(({ replaced }) => replaced > 0);
  const [old, now] = [before, unit].map(({ members }) => members.find((member) => member.id === id)?.object);
  const field = parsePointer(path);
  return (
    old !== undefined &&
    (old.apiVersion !== now?.apiVersion || !sameJson(valueAt(old, ...field), valueAt(now, ...field)))
  );
}

export type BaselineAt = (unit: Unit, commit: string) => Promise<Baseline>;

/** The diffs, with a Stop on the root of each unit whose change must not be applied. */
export async function reviewed(input: PlanInput, diffs: ReadonlyMap<string, ObjectDiff>, baselineAt: BaselineAt) {
  const isOnlyReported = (cause: string) => cause === "drift" && input.target.drift === "report";
  const writes = [...diffs.values()].flatMap(({ step }) =>
    step && isApply(step) && !isOnlyReported(step.cause) ? step : [],
  );
  if (writes.length === 0) return diffs;
  const ownerOf = ownerLookup(input);
  const byUnit = groupBy(writes, ({ id }) => ownerOf(id).unit);
  const result = new Map(diffs);
  for (const unit of input.units) {
    const own = byUnit.get(unit.name);
    if (!own) continue;
    const root = rootOf(unit);
    // The root too: a change that only adds members has no entry of its own to date it.
    const edited =
      own.some(({ cause }) => cause === "git") && input.live.get(root).state === "present"
        ? [root, ...own.map(({ id }) => id)]
        : [];
    const baselines = await Promise.all(commitsOf(input, edited).map((commit) => baselineAt(unit, commit)));
    const step = review(input, unit, own, baselines);
    if (step) result.set(root, { ...result.get(root), step });
  }
  return result;
}

export function commitsOf({ inventory }: PlanInput, ids: readonly string[]): string[] {
  const entries = ids.flatMap((id) => inventory?.entries.get(id) ?? []);
  return inventory ? [...new Set(entries.map((entry) => revisionOf(entry, inventory)))] : [];
}
