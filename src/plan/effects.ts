// Works out what a unit's writes do to machines, from the live objects and the dry runs. It uses no history.

import { remember } from "../lib/collections.ts";
import { ApiError } from "../lib/errors.ts";
import { idOf, type KubeObject, kindOfId } from "../lib/kube/object.ts";
import { presentObject } from "../model/backend.ts";
import { type GroupImpact, impactOf, type MachineGroup, rollsMachines } from "../model/machines.ts";
import type { FindObject } from "../model/provider.ts";
import type { Apply } from "../model/step.ts";
import type { PlanInput } from "./input.ts";
import type { Lookups } from "./lookups.ts";

/** What writes do to the machines of one live object. */
export interface MachineEffect {
  /** The object that stands for the machines. It need not be written itself, nor be ours. */
  subject: string;
  /** The subject's unit. For an object that is not ours, this is its id. */
  unit: string;
  before: readonly MachineGroup[];
  after: readonly MachineGroup[];
  impacts: readonly GroupImpact[];
}

export interface EffectFinder {
  /** `writes` are those of one unit. The result is an ApiError if the clusters that they may reach cannot be read. */
  effectsOf(writes: readonly Apply[]): MachineEffect[] | ApiError;
  /** The subject's machines if the objects in `overrides` were live. An undefined object is absent. */
  groupsWith(subject: string, overrides: Overrides): readonly MachineGroup[];
}

export type Overrides = Pick<ReadonlyMap<string, KubeObject | undefined>, "has" | "get">;

/** `allWrites` are the applies of all units. */
export async function createEffectFinder(
  input: PlanInput,
  allWrites: readonly Apply[],
  lookups: Lookups,
): Promise<EffectFinder> {
  const { traits } = input;
  const readersOf = ({ id }: Apply) => traits.of(kindOfId(id)).readBy ?? [];
  const { listed, unreadable } = await listKinds(new Set(allWrites.flatMap(readersOf)), lookups);
  const restored = new Map(allWrites.filter(isRestoration).map(({ id, object }) => [id, object]));
  const compared = new Map(allWrites.filter((write) => write.action === "update").map(({ id, live }) => [id, live]));

  const findLive: FindObject = (id) =>
    compared.get(id) ?? restored.get(id) ?? listed.get(id) ?? presentObject(input.live.get(id));

  function groupsWith(subject: string, overrides: Overrides): readonly MachineGroup[] {
    const find: FindObject = (id) => (overrides.has(id) ? overrides.get(id) : findLive(id));
    const object = find(subject);
    return object ? traits.machineGroups(object, find) : [];
  }

  const subjectsReading = indexReads(input, listed, findLive);
  // A creation that nothing live refers to yet has no effect of its own, but an update may start to refer to it.
  const unreferenced = resultsOf(allWrites.filter(({ action, id }) => action === "create" && !subjectsReading.has(id)));
  const everything = resultsOf(allWrites);

  function effectOn(subject: string, own: ReadonlyMap<string, KubeObject>): MachineEffect | undefined {
    const before = groupsWith(subject, new Map());
    // Any other unit's write may be delayed or refused, so these writes are first judged alone.
    let after = groupsWith(subject, layered(own, unreferenced));
    if (impactOf(before, after).length === 0) {
      // They may also take effect only together with the others, as when a cluster moves to a class that is edited.
      const unwritten = new Map([...own.keys()].map((id) => [id, findLive(id)]));
      const withOthersOnly = groupsWith(subject, layered(unwritten, everything));
      const withAll = groupsWith(subject, everything);
      if (impactOf(withOthersOnly, withAll).length > 0) after = withAll;
    }
    const impacts = impactOf(before, after);
    return impacts.length > 0 ? { subject, unit: input.unitOf(subject).unit, before, after, impacts } : undefined;
  }

  return {
    groupsWith,
    effectsOf(writes) {
      const error = writes
        .flatMap(readersOf)
        .map((kind) => unreadable.get(kind))
        .find(Boolean);
      if (error) return error;
      const written = writes.filter(({ action, id }) => action === "update" && traits.of(kindOfId(id)).machineGroups);
      const subjects = new Set([
        ...written.map(({ id }) => id),
        ...writes.flatMap(({ id }) => subjectsReading.get(id) ?? []),
      ]);
      if (subjects.size === 0) return [];
      const own = resultsOf(writes);
      return [...subjects].map((subject) => effectOn(subject, own)).filter((effect) => effect !== undefined);
    },
  };
}

/** It brings back exactly what we had applied, which is what the running machines were built from. */
function isRestoration(write: Apply): boolean {
  return write.action === "create" && write.cause === "drift";
}

async function listKinds(kinds: ReadonlySet<string>, lookups: Lookups) {
  const listed = new Map<string, KubeObject>();
  const unreadable = new Map<string, ApiError>();
  for (const kind of kinds) {
    const objects = await lookups.list(kind);
    if (objects instanceof ApiError) unreadable.set(kind, objects);
    else for (const object of objects) listed.set(idOf(object), object);
  }
  return { listed, unreadable };
}

/** Maps the id of each class, template and config to the live objects whose machines are built from it. */
function indexReads(
  { traits }: PlanInput,
  listed: ReadonlyMap<string, KubeObject>,
  findLive: FindObject,
): Map<string, string[]> {
  const subjects = new Map<string, string[]>();
  for (const [subject, object] of listed) {
    traits.machineGroups(object, (id) => {
      remember(subjects, id, () => []).push(subject);
      return findLive(id);
    });
  }
  return subjects;
}

function layered(top: Overrides, bottom: Overrides): Overrides {
  return { has: (id) => top.has(id) || bottom.has(id), get: (id) => (top.has(id) ? top.get(id) : bottom.get(id)) };
}

function resultsOf(writes: readonly Apply[]): Map<string, KubeObject> {
  return new Map(writes.map((write) => [write.id, resultOf(write)]));
}

export function resultOf(write: Apply): KubeObject {
  return write.action === "create" ? write.object : write.predicted;
}

/** The units in which machines are replaced or upgraded. */
export function rolledUnits(effects: readonly MachineEffect[]): string[] {
  return [...new Set(effects.filter(({ impacts }) => impacts.some(rollsMachines)).map(({ unit }) => unit))];
}
