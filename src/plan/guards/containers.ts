import {
  CRD,
  idOf,
  type KubeObject,
  kindDefinedBy,
  kindOf,
  kindOfId,
  NAMESPACE,
  parseId,
  SYSTEM_NAMESPACE,
} from "../../lib/kube/object.ts";
import { someOf } from "../../lib/text.ts";
import type { Delete, Step, Stop } from "../../model/step.ts";
import type { PlanInput } from "../input.ts";
import { isMarkedToKeep } from "../prune.ts";
import { exactApprovals, protectedMatcher } from "./approvals.ts";
import { behind } from "./dependents.ts";

// Deleting a Namespace or a CRD takes everything in it along, whatever protects those objects.

export function isContainerDeletion(step: Step): step is Delete {
  return step.action === "delete" && [NAMESPACE, CRD].includes(kindOf(step.live));
}

function contains(container: KubeObject): (id: string) => boolean {
  if (kindOf(container) === NAMESPACE) return (id) => parseId(id).namespace === container.metadata.name;
  const kind = kindDefinedBy(container);
  return (id) => kindOfId(id) === kind;
}

/** It comes before consent, so that nobody is asked for an approval that would not help. */
export function whileWantedInside(input: PlanInput, step: Step): Step {
  if (!isContainerDeletion(step)) return step;
  const { id, live } = step;
  if (id === `${NAMESPACE}/${SYSTEM_NAMESPACE}`)
    return { action: "hold", id, reason: "It holds the inventory. Put it back in git." };
  const inside = [...input.desired.keys()].filter(contains(live));
  if (inside.length === 0) return step;
  return {
    action: "hold",
    id,
    reason: `It holds ${someOf(inside)}, which git still wants. Put it back in git, or remove those too.`,
  };
}

/** A container goes last. */
export function afterTheirContents(_scene: PlanInput, steps: readonly Step[]): Step[] {
  return steps.map((step) => {
    if (!isContainerDeletion(step)) return step;
    const isInside = contains(step.live);
    const inside = steps.filter(({ id }) => isInside(id));
    const first = inside.find(({ action }) => action === "hold" || action === "block") ?? inside[0];
    return first ? behind(first, step.id, `It holds ${first.id}`) : step;
  });
}

/** `contents` is all that the target has in the container, ours or not. */
export function whileProtectedInside(
  input: PlanInput,
  { id }: Delete,
  contents: readonly KubeObject[],
): Stop | undefined {
  const isProtected = protectedMatcher(input);
  const approved = exactApprovals(input);
  const guarded = contents.filter((object) => isProtected(idOf(object)) || isMarkedToKeep(object)).map(idOf);
  const unapproved = guarded.filter((each) => !approved.has(each));
  if (unapproved.length === 0) return undefined;
  return {
    action: "hold",
    id,
    reason: `It holds the protected ${someOf(unapproved)}. Delete each by hand, or approve each by its exact name.`,
  };
}
