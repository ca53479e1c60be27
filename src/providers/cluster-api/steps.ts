// Amends a cluster's steps for a pause, and for a refusal that only time lifts.

import { presentObject } from "../../model/backend.ts";
import type { StepContext } from "../../model/provider.ts";
import { isWrite, type Step } from "../../model/step.ts";
import { pauseOf } from "./pause.ts";
import { classIdOf } from "./references.ts";
import { isFreshlyWritten } from "./topology-health.ts";

/** The webhook's words for a new version that comes while the cluster is still being built or upgraded. */
const VERSION_DEFERRED =
  /version cannot be changed.*(?:not propagated to control plane yet|currently provisioning|completing a previous upgrade|hook is still blocking)/s;

function waitIfDeferred(step: Step): Step {
  if (step.action !== "fail" || !VERSION_DEFERRED.test(step.reason)) return step;
  const reason = "Cluster API takes a new version only when the cluster has reached its current one.";
  return { action: "wait", id: step.id, reason };
}

/** The webhooks' words for a class, or a variable of one, that they do not know. */
const CLASS_UNKNOWN = /ClusterClass \S+ not found|variable is not defined/;

/** One commit may change a class and its clusters. The webhooks learn of the class a moment after it is written. */
function waitForClass(step: Step, { unit, live, hasStep, now }: StepContext): Step {
  if (step.action !== "fail" || !unit || !CLASS_UNKNOWN.test(step.reason)) return step;
  const classId = classIdOf(unit.members[0].object);
  if (!classId) return step;
  const clusterClass = presentObject(live.get(classId));
  if (!hasStep(classId) && !(clusterClass && isFreshlyWritten(clusterClass, now))) return step;
  return { action: "wait", id: step.id, reason: `It waits until Cluster API has taken in ${classId}.`, isPolled: true };
}

/** A paused cluster is neither corrected nor pruned: someone is working on it, and a deletion would hang. */
export function steps(proposed: readonly Step[], context: StepContext): readonly Step[] {
  const { members, live } = context;
  const pause = pauseOf(members(), live);
  if (!pause) return proposed.map((step) => waitForClass(waitIfDeferred(step), context));
  const reason = `${pause.id} is paused${pause.byGit ? " in git" : ", and not by git"}. Nothing of its cluster is corrected or deleted until that is lifted.`;
  return proposed.map((step) => {
    // Only a commit can lift a pause that a commit set.
    const mayRun = !isWrite(step) || (pause.byGit && step.action !== "delete" && step.cause === "git");
    return mayRun ? step : { action: "block", id: step.id, reason };
  });
}
