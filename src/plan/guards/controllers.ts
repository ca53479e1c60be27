// Keeps a controller until the resources whose finalizers it must clear are gone.

import { groupOf, type KubeObject, kindOfId } from "../../lib/kube/object.ts";
import { presentObject } from "../../model/backend.ts";
import type { Step, Stop } from "../../model/step.ts";
import type { Guard } from "../guard.ts";
import { appliedCommits, type PlanInput } from "../input.ts";
import type { Lookups } from "../lookups.ts";
import { keepBehind } from "../steps.ts";

/** Kubernetes clears these finalizers itself. */
const BUILT_IN_FINALIZER = /^(?:foregroundDeletion|orphan|(?:[\w.-]+\.)?(?:kubernetes|k8s)\.io(?:\/.*)?)$/;

interface Leaving {
  step: Step;
  object: KubeObject;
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

    // By the id of each resource, and of each object that points to its kind.
    const resourceFor = new Map<string, Step>();
    for (const resource of resources) {
      const kind = kindOfId(resource.step.id);
      const pointing = leaving.filter(({ step, object }) => traitsOf(step).showsControllerOf?.(object, kind));
      for (const { step } of [resource, ...pointing]) resourceFor.set(step.id, resource.step);
    }

    async function stopFor({ id }: Step): Promise<Stop | undefined> {
      for (const [other, resource] of resourceFor) {
        if (!(await leftTogether(input, lookups, id, other))) continue;
        return keepBehind(resource, id, `It may be part of the controller of ${resource.id}`);
      }
      return undefined;
    }

    const result: Step[] = [];
    for (const step of steps) {
      const mayBeController = step.action === "delete" && traitsOf(step).mayRunController;
      result.push(mayBeController ? ((await stopFor(step)) ?? step) : step);
    }
    return result;
  },
};

/**
 * Two objects that left git together were mostly last applied from the same commit. One whose update was stopped has
 * an older commit, but each of the two commits still had both units.
 */
async function leftTogether(input: PlanInput, lookups: Lookups, one: string, other: string): Promise<boolean> {
  const [commitOfOne = "", commitOfOther = ""] = [one, other].map((id) => appliedCommits(input, [id])[0]);
  if (commitOfOne === commitOfOther) return true;
  const wasIn = async (id: string, commit: string) =>
    typeof (await lookups.objectAt(input.unitOf(id).unit, commit)) === "object";
  return (await wasIn(one, commitOfOther)) && wasIn(other, commitOfOne);
}

function leavingObjects(input: PlanInput, steps: readonly Step[]): Leaving[] {
  const leaving: Leaving[] = [];
  for (const step of steps) {
    const object = input.desired.has(step.id) ? undefined : presentObject(input.live.get(step.id));
    if (object) leaving.push({ step, object });
  }
  return leaving;
}

/** The core group is left out: a Secret or a claim waits for its workloads, so they must not wait for it. */
function awaitsController({ apiVersion, metadata }: KubeObject): boolean {
  return groupOf(apiVersion) !== "" && (metadata.finalizers ?? []).some((name) => !BUILT_IN_FINALIZER.test(name));
}
