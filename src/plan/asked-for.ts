// Tells which effects of a unit's writes a commit asked for. If the earlier commit is lost, none was.

import { type Json, listAt, sameJson, stringAt, valueAt } from "../lib/json.ts";
import { findFields, parsePointer, toPointer } from "../lib/json-pointer.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import { editedSettings, impactOf, type MachineGroup, rollsMachines } from "../model/machines.ts";
import type { Apply, FieldChange, Update } from "../model/step.ts";
import { rootOf, type Unit } from "../model/unit.ts";
import type { EffectFinder, MachineEffect } from "./effects.ts";
import { fieldRules } from "./field-rules.ts";
import { appliedCommits, type PlanInput } from "./input.ts";
import type { Lookups } from "./lookups.ts";

export interface UnitWrites {
  unit: Unit;
  writes: readonly Apply[];
}

export interface AskedFor {
  /** Whether git had this pool before the change. */
  hadPool(name: string): boolean;
  /** Whether git's change explains this field of the update. */
  changedField(update: Update, field: FieldChange): boolean;
  /** The settings that would replace machines, and that git did not change. */
  unaskedEdits(effect: MachineEffect): { group: string; setting: string }[];
  /** Whether git has lowered the count of this pool. */
  shrankPool(effect: MachineEffect, name: string): boolean;
  /** Whether the update sets a field that was ignored, or left to a controller, when the object was last applied. */
  takesBack(update: Update): boolean;
}

/** The commits to compare a unit's change with. There are none if the unit is new, or if git has not changed it. */
export function commitsBeforeEdit(input: PlanInput, { unit, writes }: UnitWrites): string[] {
  if (!writes.some(({ cause }) => cause === "git")) return [];
  // The root counts too: a change that only adds members has no entry of its own that names a commit.
  return appliedCommits(input, [rootOf(unit), ...writes.map(({ id }) => id)]);
}

export async function askGit(
  input: PlanInput,
  change: UnitWrites,
  finder: EffectFinder,
  lookups: Lookups,
): Promise<AskedFor> {
  const { unit, writes } = change;
  const edited = writes.filter(({ cause }) => cause === "git").map(({ id }) => id);
  const oldUnits: Unit[] = [];
  const oldObjects: Map<string, KubeObject | undefined>[] = [];
  for (const commit of commitsBeforeEdit(input, change)) {
    const baseline = await lookups.baseline(unit, commit);
    if (baseline.unit) oldUnits.push(baseline.unit);
    const objects = await objectsAt(input, change, commit, lookups);
    if (objects) oldObjects.push(objects);
  }
  const newObjects = new Map(edited.map((id) => [id, input.desired.get(id)?.object]));

  const takingBack = new Set<Update>();
  for (const write of writes) {
    if (write.action === "update" && (await setsFormerlyKept(input, write, lookups))) takingBack.add(write);
  }

  /** Pairs of a group as git had it, and as git has it now. */
  function versionsOf({ subject }: MachineEffect, name: string): [MachineGroup, MachineGroup][] {
    // The names of rendered objects depend on what is live, so there we compare the sources and not the objects.
    const now = unit.sources ? unit.machines?.() : finder.groupsWith(subject, newObjects);
    const earlier = unit.sources
      ? oldUnits.map((old) => old.machines?.())
      : oldObjects.map((objects) => finder.groupsWith(subject, objects));
    const pick = (groups: readonly MachineGroup[] = []) =>
      groups.find((group) => (group.id === undefined ? group.name === name : group.id === subject));
    const current = pick(now);
    if (!current) return [];
    return earlier
      .map(pick)
      .filter((old) => old !== undefined)
      .map((old) => [old, current]);
  }

  function isAskedFor(effect: MachineEffect, group: string, setting: string): boolean {
    return versionsOf(effect, group).some(([old, now]) => {
      const settings = editedSettings(old, now);
      // A source's settings have other names than those of what is rendered from it.
      return unit.sources ? settings.length > 0 : settings.includes(setting);
    });
  }

  return {
    takesBack: (update) => takingBack.has(update),
    hadPool: (name) => oldUnits.some((old) => old.machines?.().some((group) => group.name === name)),
    changedField({ id, cause, live, predicted }, { path }) {
      if (cause !== "git") return false;
      if (unit.sources)
        return oldUnits.some((old) => impactOf(old.machines?.() ?? [], unit.machines?.() ?? []).some(rollsMachines));
      return oldObjects.some((objects) => {
        const [old, now] = [objects.get(id), newObjects.get(id)];
        if (old === undefined) return false;
        return old.apiVersion !== now?.apiVersion || gitExplains([live, predicted, old, now], parsePointer(path));
      });
    },
    unaskedEdits(effect) {
      return effect.impacts.filter(rollsMachines).flatMap(({ name: group }) => {
        const [before, after] = [effect.before, effect.after].map((groups) =>
          groups.find(({ name }) => name === group),
        );
        const settings = before && after ? editedSettings(before, after) : [];
        return settings.filter((setting) => !isAskedFor(effect, group, setting)).map((setting) => ({ group, setting }));
      });
    },
    shrankPool: (effect, name) => versionsOf(effect, name).some(([old, now]) => old.count > now.count),
  };
}

async function setsFormerlyKept(input: PlanInput, { id, live, fields }: Update, lookups: Lookups): Promise<boolean> {
  const [commit] = appliedCommits(input, [id]);
  const member = input.desired.get(id);
  if (commit === undefined || !member) return false;
  const [fleet, object] = [await lookups.settingsAt(commit), await lookups.objectAt(id, commit)];
  const then = { ...member, object: typeof object === "object" ? object : live };
  const keptThen = fieldRules({ fleet: fleet ?? input.fleet, traits: input.traits })(then).kept;
  const keptNow = fieldRules(input)(member).kept;
  const released = findFields(
    live,
    keptThen.filter((pointer) => !keptNow.includes(pointer)),
  ).map(toPointer);
  return fields.some(({ path }) => released.some((pointer) => path.startsWith(pointer) || pointer.startsWith(path)));
}

/** The objects that git has edited, as a commit had them. Undefined if that commit cannot tell what was applied. */
async function objectsAt(input: PlanInput, { writes }: UnitWrites, commit: string, lookups: Lookups) {
  const objects = new Map<string, KubeObject | undefined>();
  for (const { id, action } of writes.filter(({ cause }) => cause === "git")) {
    const object = await lookups.objectAt(id, commit);
    if (object === "lost") return undefined;
    // Git has made no edit to a live object that we never applied, so it counts as having always been as it is now.
    const isNewToUs = action === "update" && (object === undefined || !input.inventory?.entries.has(id));
    objects.set(id, isNewToUs ? input.desired.get(id)?.object : object);
  }
  return objects;
}

/** One value on the target before and after a write, and in git before and after a commit. */
type Sides = readonly (Json | undefined)[];

/**
 * Whether git has changed the field at this path of the live object.
 * A server may add items to a list, so an item that has a name is found in git by that, and not by its position.
 */
function gitExplains(sides: Sides, path: readonly string[]): boolean {
  const [live, predicted, old, now] = sides;
  const [step, ...rest] = path;
  if (step === undefined) return !sameJson(old, now);
  const [nameBefore, nameAfter] = [live, predicted].map((list) => nameAt(list, step));
  const names = [nameBefore, nameAfter].filter((name) => name !== undefined);
  if (names.length === 0) {
    const children = sides.map((side) => valueAt(side, step));
    return gitExplains(children, rest);
  }

  return names.every((name) => {
    const items = sides.map((side) => listAt(side).filter((item) => stringAt(item, "name") === name));
    const [liveItems = [], predictedItems = []] = items;
    const hasOnlyMoved = sameJson(liveItems, predictedItems);
    if (hasOnlyMoved) return !sameJson(old, now);
    const isOneItem = nameBefore === nameAfter && items.every((each) => each.length <= 1);
    if (!isOneItem) return gitExplains(items, []);
    const onlyItems = items.map(([item]) => item);
    return gitExplains(onlyItems, rest);
  });
}

function nameAt(list: Json | undefined, index: string): string | undefined {
  return Array.isArray(list) ? stringAt(list[Number(index)], "name") : undefined;
}
