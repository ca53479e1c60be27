// Holds the deletion of an owner if Kubernetes' garbage collector would then take an object that is to stay.

import { remember } from "../../lib/collections.ts";
import { ApiError } from "../../lib/errors.ts";
import { idMatcher, idOf, type KubeObject, kindOf, kindOfId, type OwnerReference } from "../../lib/kube/object.ts";
import { someOf } from "../../lib/text.ts";
import { presentObject } from "../../model/backend.ts";
import { isMarkedToKeep } from "../../model/marks.ts";
import type { Delete, Step } from "../../model/step.ts";
import { SYNC_RULES } from "../../model/sync-rules.ts";
import type { Guard } from "../guard.ts";
import { knownIds, type PlanInput } from "../input.ts";
import type { Lookups } from "../lookups.ts";
import { listNear } from "../nearby.ts";
import { exactApprovals, protectedMatcher } from "../protection.ts";
import { holdUnlessWaived } from "../waivers.ts";

export const garbageCollection: Guard = {
  name: "garbage-collection",
  scope: "target",
  async apply(steps, input, lookups) {
    const deletions = steps.filter((step) => step.action === "delete");
    if (deletions.length === 0) return steps;
    const isProtected = protectedMatcher(input);
    const approved = exactApprovals(input);
    const unprotected = deletions.filter(({ live }) => !isProtected(live));
    const { objects, error } = await possibleDependents(input, unprotected, lookups);
    const deletionsTaking = createOwnerWalk(input, deletions, lookups);

    const losses = new Map<string, string[]>();
    for (const [id, object] of objects) {
      const mustStay = input.desired.has(id) || isMarkedToKeep(object);
      if (!mustStay && (!isProtected(object) || approved.has(id))) continue;
      // Approving a protected owner covers what its controller made for it, such as the machines of a cluster.
      const owners = (await deletionsTaking(object)).filter((owner) => mustStay || unprotected.includes(owner));
      for (const owner of owners) remember(losses, owner.id, () => []).push(id);
    }

    return steps.map((step): Step => {
      if (step.action !== "delete") return step;
      const lost = losses.get(step.id);
      if (lost) {
        lost.sort();
        const reason = `It owns ${someOf(lost)}, which Kubernetes would delete with it. Remove the ownerReferences of what is to stay, or approve.`;
        return hold(input, step, lost, reason);
      }
      // Controllers do not make plain data an owner, so a missing permission need not stop its deletion.
      if (!error || !unprotected.includes(step) || input.traits.of(kindOfId(step.id)).isPlainData) return step;
      return hold(input, step, [], `It is kept, because what it owns is unknown: ${error.message}`);
    });
  },
};

function hold(input: PlanInput, step: Delete, lost: string[], reason: string): Step {
  const { id } = step;
  return holdUnlessWaived(input, id, { rule: SYNC_RULES.garbageCollection, unit: id, change: lost, reason }) ?? step;
}

/** Our own live objects, and anyone's objects of a protected kind that are near one of the `owners`. */
async function possibleDependents(input: PlanInput, owners: readonly Delete[], lookups: Lookups) {
  const objects = new Map<string, KubeObject>();
  let error: ApiError | undefined;
  for (const kind of owners.length > 0 ? protectedKinds(input, owners) : []) {
    const listed = await listNear(lookups, kind, owners, true);
    if (listed instanceof ApiError) error ??= listed;
    else for (const object of listed) objects.set(idOf(object), object);
  }
  for (const id of knownIds(input)) {
    const object = presentObject(input.live.get(id));
    if (object) objects.set(id, object);
  }
  return { objects, error };
}

function protectedKinds({ live, traits, fleet }: PlanInput, owners: readonly Delete[]): string[] {
  // A glob for every kind would need the right to list the whole cluster, so it covers only our own objects.
  const isConfigured = idMatcher(fleet.deletion.protect.map(kindOfId).filter((kind) => kind !== "*"));
  // An owner in a namespace can own objects only there.
  const hasClusterOwner = owners.some(({ live: owner }) => owner.metadata.namespace === undefined);
  return live
    .kinds()
    .filter((kind) => traits.hasProtected(kind) || isConfigured(kind))
    .filter((kind) => hasClusterOwner || live.served(kind)?.namespaced !== false);
}

/**
 * Returns a function that gives the deletions which would take an object along, directly or through owners between.
 * The collector takes an object only when all its owners are gone.
 */
function createOwnerWalk(input: PlanInput, deletions: readonly Delete[], lookups: Lookups) {
  const byUid = new Map(deletions.map((deletion) => [deletion.live.metadata.uid, deletion]));

  async function ownerOf(object: KubeObject, reference: OwnerReference): Promise<KubeObject | "gone" | "unknown"> {
    const kind = kindOf(reference);
    const namespace = input.live.served(kind)?.namespaced ? object.metadata.namespace : undefined;
    const candidates = await lookups.list(kind, { namespace, metadataOnly: true });
    if (candidates instanceof ApiError) return "unknown";
    return candidates.find(({ metadata }) => metadata.uid === reference.uid) ?? "gone";
  }

  /** Undefined if the object has an owner that stays. */
  async function walk(object: KubeObject, visited: readonly string[]): Promise<Delete[] | undefined> {
    const references = object.metadata.ownerReferences ?? [];
    if (references.length === 0) return undefined;
    const causes: Delete[] = [];
    for (const reference of references) {
      const through = await causesThrough(object, reference, visited);
      if (!through) return undefined;
      causes.push(...through);
    }
    return causes;
  }

  async function causesThrough(
    object: KubeObject,
    reference: OwnerReference,
    visited: readonly string[],
  ): Promise<Delete[] | undefined> {
    const deletion = byUid.get(reference.uid);
    if (deletion) return [deletion];
    if (visited.includes(reference.uid)) return undefined;
    const owner = await ownerOf(object, reference);
    if (owner === "unknown") return undefined;
    if (owner === "gone" || owner.metadata.deletionTimestamp) return [];
    return walk(owner, [...visited, reference.uid]);
  }

  return async (object: KubeObject): Promise<Delete[]> => [...new Set(await walk(object, []))];
}
