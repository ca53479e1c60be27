// Checks an operator's Deployments as OLM would, on a target that has no OLM.

import { numberAt, objectAt, valueAt } from "../../lib/json.ts";
import { conditionOf } from "../../lib/kube/conditions.ts";
import { type KubeObject, kindOf } from "../../lib/kube/object.ts";
import { count } from "../../lib/text.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import type { Member } from "../../model/unit.ts";
import { DEPLOYMENT } from "./kinds.ts";

/** Why a deployment strategy is not installed. Only a Timeout cannot pass by itself. */
export interface StrategyError {
  reason: "ComponentMissing" | "Timeout" | "Waiting" | "AnnotationsMissing";
  message: string;
}

const ANNOTATIONS = ["spec", "template", "metadata", "annotations"];

/** Undefined once its rollout is done. */
export function deploymentStatus(deployment: KubeObject): StrategyError | undefined {
  const counter = (field: string) => numberAt(deployment, "status", field) ?? 0;
  const waiting = (message: string) => ({ reason: "Waiting", message }) as const;
  const [wanted = 0, updated] = [numberAt(deployment, "spec", "replicas"), counter("updatedReplicas")];
  if ((deployment.metadata.generation ?? 0) > counter("observedGeneration"))
    return waiting("has a change that its controller has not seen");
  if (conditionOf(deployment, "Progressing")?.reason === "ProgressDeadlineExceeded")
    return { reason: "Timeout", message: "exceeded its progress deadline" };
  if (updated < wanted) return waiting(`has updated ${updated} of ${wanted} replicas`);
  if (counter("replicas") > updated) return waiting(`still has ${count(counter("replicas") - updated, "old replica")}`);
  return counter("availableReplicas") < updated
    ? waiting(`has ${counter("availableReplicas")} of ${updated} replicas available`)
    : undefined;
}

/** The first problem, in the order of the deployments. */
export function checkInstalled(wanted: readonly Member[], live: Live): StrategyError | undefined {
  for (const { id, object } of wanted.filter((member) => kindOf(member.object) === DEPLOYMENT)) {
    const deployment = presentObject(live.get(id));
    const lacking = Object.entries(objectAt(object, ...ANNOTATIONS)).find(
      ([key, value]) => valueAt(deployment, ...ANNOTATIONS, key) !== value,
    );
    const error: StrategyError | undefined = deployment
      ? (deploymentStatus(deployment) ??
        (lacking && { reason: "AnnotationsMissing", message: `lacks the annotation ${lacking[0]} on its pods` }))
      : { reason: "ComponentMissing", message: "does not exist, or cannot be read" };
    if (error) return { ...error, message: `deployment ${object.metadata.name} ${error.message}` };
  }
  return undefined;
}
