// Keeps a controller until the resources whose finalizers it must clear are gone.

import { groupOf, type KubeObject, kindOfId } from "../../lib/kube/object.ts";
import { presentObject } from "../../model/backend.ts";
import { isPrune, type Step } from "../../model/step.ts";
import type { Guard } from "../guard.ts";
import { appliedCommits, type PlanInput } from "../input.ts";
import type { Lookups } from "../lookups.ts";
import { keepBehind } from "../steps.ts";

/** Kubernetes clears these finalizers itself. */
const BUILT_IN_FINALIZER = /^(?:foregroundDeletion|orphan|(?:[\w.-]+\.)?(?:kubernetes|k8s)\.io(?:\/.*)?)$/;

interface Leaving {
  step: Step;
  object: KubeObject;
  /** The commit that it was last applied from. Objects that left git together mostly have the same one. */
  commit: string | undefined;
}

/**
 * Nothing says which workload is a resource's controller. So we keep every possible part of one that left git together
 * with the resource, or together with something that points to its kind, such as a Role for its API group.
 */
export const controllersLast: Guard = {
  name: "controllers-last",
  scope: "target",
  async apply(steps, input, lookups) {
    const traitsOf = ({ id }: Step) => input.traits.of(kindOfId(id));
    if (!steps.some((step) => step.action === "delete" && traitsOf(step).mayRunController)) return steps;
    const leaving = leavingObjects(input, steps);
    const resources = leaving.filter(
      ({ step, object }) => !traitsOf(step).mayRunController && awaitsController(object),
    );

    const controllers = leaving.filter(({ step }) => traitsOf(step).mayRunController);
    const resourceByCommit = new Map<string | undefined, Step>();
    for (const resource of resources) {
      const kind = kindOfId(resource.step.id);
      const pointing = leaving.filter(({ step, object }) => traitsOf(step).showsControllerOf?.(object, kind));
      const companions = await companionsOf(resource, controllers, lookups);
      for (const { commit } of [resource, ...pointing, ...companions]) resourceByCommit.set(commit, resource.step);
    }

    return steps.map((step) => {
      if (!isPrune(step) || !traitsOf(step).mayRunController) return step;
      const resource = resourceByCommit.get(appliedCommits(input, [step.id])[0]);
      return resource ? keepBehind(resource, step.id, `It may be part of the controller of ${resource.id}`) : step;
    });
  },
};

/** An object whose last update was stopped has an older commit. Two left git together if each commit still had both. */
async function companionsOf(resource: Leaving, others: readonly Leaving[], lookups: Lookups): Promise<Leaving[]> {
  const wasIn = async ({ step }: Leaving, { commit = "" }: Leaving) =>
    typeof (await lookups.objectAt(step.id, commit)) === "object";
  const companions: Leaving[] = [];
  for (const other of others.filter(({ commit }) => commit !== resource.commit)) {
    if ((await wasIn(other, resource)) && (await wasIn(resource, other))) companions.push(other);
  }
  return companions;
}

function leavingObjects(input: PlanInput, steps: readonly Step[]): Leaving[] {
  const leaving: Leaving[] = [];
  for (const step of steps) {
    const object = input.desired.has(step.id) ? undefined : presentObject(input.live.get(step.id));
    if (object) leaving.push({ step, object, commit: appliedCommits(input, [step.id])[0] });
  }
  return leaving;
}

/** The core group is left out: a Secret or a claim waits for its workloads, so they must not wait for it. */
function awaitsController({ apiVersion, metadata }: KubeObject): boolean {
  return groupOf(apiVersion) !== "" && (metadata.finalizers ?? []).some((name) => !BUILT_IN_FINALIZER.test(name));
}
