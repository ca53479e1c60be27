// Compares two versions of a target's units, and says what changes in each: objects, machines and permissions.

import { sameJson } from "../lib/json.ts";
import { kindOf } from "../lib/kube/object.ts";
import { withEarlierSpelling } from "../lib/kube/quantity.ts";
import { impactOf, totalOf } from "../model/machines.ts";
import { withEarlierGenerated } from "../model/marks.ts";
import type { Action, Change } from "../model/offline-plan.ts";
import type { Traits } from "../model/traits.ts";
import type { Member, Unit } from "../model/unit.ts";
import { fieldChanges } from "./field-changes.ts";
import type { PlanFacts } from "./input.ts";

type Version = Pick<PlanFacts, "units" | "desired">;
type ObjectChange = Change["objects"][number];

export function changesBetween(
  { traits, providers }: Pick<PlanFacts, "traits" | "providers">,
  target: string,
  before: Version,
  after: Version,
): Change[] {
  const oldUnits = new Map(before.units.map((unit) => [unit.name, unit]));
  const newUnits = new Map(after.units.map((unit) => [unit.name, unit]));
  const successors = new Map(after.units.flatMap(({ name, succeeds = [] }) => succeeds.map((old) => [old, name])));

  function objectChanges(old: Unit | undefined, unit: Unit | undefined): ObjectChange[] {
    const changes: ObjectChange[] = [];
    for (const member of unit?.members ?? []) {
      const change = writeOf(member, before.desired.get(member.id), after.desired.get(member.id) ?? member, traits);
      if (change) changes.push(change);
    }
    for (const { id } of old?.members ?? []) {
      if (!after.desired.has(id)) changes.push({ object: id, action: "delete" });
    }
    return changes;
  }

  function newPermissions(unit: Unit | undefined): readonly string[] {
    if (!unit) return [];
    return providers.find(({ name }) => name === unit.provider)?.newPermissions?.(unit, before.units) ?? [];
  }

  function changeOf(name: string): Change | undefined {
    const old = oldUnits.get(name);
    const unit = newUnits.get(name);
    const objects = objectChanges(old, unit);
    // A root that has only joined another unit loses no machine.
    const hasJoinedAnother = !unit && after.desired.has(name);
    const groups = hasJoinedAnother ? [] : impactOf(old?.machines?.() ?? [], unit?.machines?.() ?? []);
    if (objects.length === 0 && groups.length === 0) return undefined;

    const action = actionOn(old !== undefined || before.desired.has(name), unit !== undefined || hasJoinedAnother);
    const permissions = newPermissions(unit);
    const edits = action === "update" ? new Set(groups.flatMap((group) => group.reasons)) : [];
    const replacedBy = successors.get(name);
    return {
      target,
      unit: name,
      action,
      ...(replacedBy !== undefined && { replacedBy }),
      machines: totalOf(groups),
      reasons: [...edits, ...permissions],
      permissions,
      groups,
      objects,
    };
  }

  const names = new Set([...newUnits.keys(), ...oldUnits.keys()]);
  const mayDiffer = (name: string) => !isSameUnit(oldUnits.get(name), newUnits.get(name));
  return [...names]
    .filter(mayDiffer)
    .map(changeOf)
    .filter((change) => change !== undefined);
}

function isSameUnit(old: Unit | undefined, unit: Unit | undefined): boolean {
  return old?.members === unit?.members && old?.machines === unit?.machines;
}

/** `old` and `now` are the member with its encrypted fields marked, at the two versions. */
function writeOf(
  { id, object: rendered }: Member,
  old: Member | undefined,
  now: Member,
  traits: Traits,
): ObjectChange | undefined {
  if (!old) return { object: id, action: "create" };
  if (old.object === rendered) return undefined;
  const quantities = traits.of(kindOf(rendered)).quantityFields ?? [];
  const object = withEarlierSpelling(withEarlierGenerated(rendered, old.object), old.object, quantities);
  if (old.object === object || sameJson(traits.normalize(old.object), traits.normalize(object))) return undefined;
  const changes = fieldChanges(object, old.object, {
    secret: [old, now].flatMap(traits.secretFields),
    hidesAll: [old, now].some(({ encryptedFields = [] }) => encryptedFields.length > 0),
  });
  const fields = changes.map(({ path, live: from, desired: to }) => ({
    path,
    ...(from !== undefined && { from }),
    ...(to !== undefined && { to }),
  }));
  return { object: id, action: "update", fields };
}

function actionOn(existed: boolean, exists: boolean): Action {
  if (existed === exists) return "update";
  return exists ? "create" : "delete";
}
