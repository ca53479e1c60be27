// Guards for Namespaces and CRDs. Deleting one deletes everything in it, whatever protects those objects.

import { ApiError } from "../../lib/errors.ts";
import { CRD, idOf, isInside, type KubeObject, kindOf, NAMESPACE, SYSTEM_NAMESPACE } from "../../lib/kube/object.ts";
import { someOf } from "../../lib/text.ts";
import { isMarkedToKeep } from "../../model/marks.ts";
import type { Delete, Step } from "../../model/step.ts";
import type { Guard } from "../guard.ts";
import { membersIn, type PlanInput } from "../input.ts";
import { exactApprovals, protectedMatcher } from "../protection.ts";
import { keepBehind } from "../steps.ts";

/** A container stays while git has something in it. No approval lifts this. */
export const desiredContents: Guard = {
  name: "desired-contents",
  scope: "unit",
  apply: (steps, input) => steps.map((step) => (isContainerDeletion(step) ? holdForDesired(step, input) : step)),
};

/** A container goes after the objects of ours that are in it. */
export const contentsFirst: Guard = {
  name: "contents-first",
  scope: "target",
  apply(steps) {
    return steps.map((step) => {
      if (!isContainerDeletion(step)) return step;
      const inside = steps.filter(({ id }) => isInside(step.live, id));
      const first = inside.find(({ action }) => action === "hold" || action === "block") ?? inside[0];
      return first ? keepBehind(first, step.id, `It holds ${first.id}`) : step;
    });
  },
};

/** A container stays while the target has a protected object in it, even someone else's, that is not approved too. */
export const protectedContents: Guard = {
  name: "protected-contents",
  scope: "unit",
  async apply(steps, input, lookups) {
    const result: Step[] = [];
    for (const step of steps) {
      if (isContainerDeletion(step)) result.push(holdForProtected(step, await lookups.contents(step.live), input));
      else result.push(step);
    }
    return result;
  },
};

function isContainerDeletion(step: Step): step is Delete {
  return step.action === "delete" && [NAMESPACE, CRD].includes(kindOf(step.live));
}

function holdForDesired(step: Delete, input: PlanInput): Step {
  const { id, live } = step;
  if (id === `${NAMESPACE}/${SYSTEM_NAMESPACE}`) {
    return { action: "hold", id, reason: "It holds the inventory. Put it back in git." };
  }
  const inside = [...membersIn(input.units, input)].map((member) => member.id).filter((each) => isInside(live, each));
  if (inside.length === 0) return step;
  const reason = `It holds ${someOf(inside)}, which git still wants. Put it back in git, or remove those too.`;
  return { action: "hold", id, reason };
}

function holdForProtected(step: Delete, contents: readonly KubeObject[] | ApiError, input: PlanInput): Step {
  const { id } = step;
  if (contents instanceof ApiError) {
    return { action: "fail", id, reason: `It is kept, because what it holds is unknown: ${contents.message}` };
  }
  const isProtected = protectedMatcher(input);
  const approved = exactApprovals(input);
  const unapproved = contents
    .filter((object) => isProtected(object) || isMarkedToKeep(object))
    .map(idOf)
    .filter((each) => !approved.has(each));
  if (unapproved.length === 0) return step;
  const reason = `It holds the protected ${someOf(unapproved)}. Delete each by hand, or approve each by its exact name.`;
  return { action: "hold", id, reason };
}
