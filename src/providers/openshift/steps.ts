// Amends the deletion of a ClusterDeployment: it lifts our guards, and reports a teardown that has failed.

import { objectAt, valueAt } from "../../lib/json.ts";
import { withoutFields } from "../../lib/json-pointer.ts";
import { conditionOf, explain } from "../../lib/kube/conditions.ts";
import { idOf, type KubeObject, kindOf } from "../../lib/kube/object.ts";
import { presentObject } from "../../model/backend.ts";
import type { StepContext } from "../../model/provider.ts";
import type { Step, Stop } from "../../model/step.ts";
import { firstTrue } from "../shared/conditions.ts";
import { CLUSTER_DEPLOYMENT } from "./kinds.ts";

const HIVES_OWN = ["/spec/installed", "/spec/clusterMetadata", "/spec/powerState", "/spec/controlPlaneConfig"];

export function steps(proposed: readonly Step[], { policy, live }: StepContext): readonly Step[] {
  return proposed.map((step) => {
    const object = presentObject(live.get(step.id));
    if (!object || kindOf(object) !== CLUSTER_DEPLOYMENT) return step;
    if (step.action === "wait") return failedTeardown(object) ?? step;
    // Only a rendered unit has a policy. A ClusterDeployment that users wrote keeps the guards that they gave it.
    if (step.action !== "delete" || !policy) return step;
    const outcome = valueAt(object, "spec", "platform", "baremetal")
      ? "leaves its servers running, unmanaged"
      : "destroys the cluster";
    return {
      ...step,
      unlock: unlocked(object),
      consequence: `Cluster ${policy.domain} is orphaned: git no longer applies it. Deleting it ${outcome}.`,
    };
  });
}

/** Lifts `preserveOnDelete` and the protected-delete annotation. The rest is sent again, or it would be removed. */
function unlocked(deployment: KubeObject): KubeObject {
  const {
    apiVersion,
    kind,
    metadata: { name, namespace = "", uid = "" },
  } = deployment;
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, uid },
    spec: { ...objectAt(withoutFields(deployment, HIVES_OWN), "spec"), preserveOnDelete: false },
  };
}

function failedTeardown(deployment: KubeObject): Stop | undefined {
  const provisioned = conditionOf(deployment, "Provisioned");
  const failure =
    firstTrue(deployment, "DeprovisionLaunchError") ??
    (provisioned?.reason === "DeprovisionFailed" ? provisioned : undefined);
  return failure && deployment.metadata.deletionTimestamp
    ? { action: "fail", id: idOf(deployment), reason: `Hive cannot tear it down: ${explain(failure)}` }
    : undefined;
}
