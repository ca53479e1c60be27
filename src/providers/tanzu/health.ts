// The health of a Tanzu cluster on either back end, with the time limit that its manifest sets.

import { TMC_CLUSTER } from "../../backends/tmc/objects.ts";
import { listAt, stringAt } from "../../lib/json.ts";
import { ourManagerEntry } from "../../lib/kube/managed-fields.ts";
import { type KubeObject, kindOf } from "../../lib/kube/object.ts";
import { count } from "../../lib/text.ts";
import type { Live } from "../../model/backend.ts";
import { type Health, progressing, type Unit } from "../../model/unit.ts";
import { allGenerated } from "../cluster-api/generated.ts";
import { health as clusterApiHealth } from "../cluster-api/health.ts";
import { kubeconfigSecretOf } from "../cluster-api/workload.ts";
import { tmcHealth } from "./mission-control/health.ts";
import { isOverdue, type Policy } from "./policy.ts";

export function health(root: KubeObject, unit: Unit, live: Live, now: Date): Health {
  const policy = unit.policy as Policy;
  const { minutes, failsOnTimeout } = policy;
  const current = kindOf(root) === TMC_CLUSTER ? tmcHealth(root, unit, policy) : directHealth(root, unit, live, now);
  // A wait with a known end cannot be late.
  if (current.health !== "progressing" || current.until) return current;
  if (!isOverdue(policy, underWaySince(root, live), now)) return current;
  const message = `not ready after ${count(minutes, "minute")}: ${current.message}`;
  return { health: failsOnTimeout ? "failed" : "progressing", message };
}

function directHealth(root: KubeObject, unit: Unit, live: Live, now: Date): Health {
  const own = clusterApiHealth(root, unit, live, now);
  if (own.health !== "ready" || !(unit.policy as Policy).waitsForKubeconfig) return own;
  return missingKubeconfig(root, live) ?? own;
}

function missingKubeconfig({ metadata: { name, namespace } }: KubeObject, live: Live): Health | undefined {
  const secret = live.get(kubeconfigSecretOf(name, namespace).id);
  if (secret.state === "present") return undefined;
  return progressing(
    secret.state === "absent" ? "waiting for its kubeconfig" : `its kubeconfig cannot be read: ${secret.cause}`,
  );
}

/**
 * The latest of our last write, the cluster's last change of condition, and the last write to one of its parts.
 * A repair shows on a part first, so a cluster that is repaired months later gets its full time too.
 */
function underWaySince(cluster: KubeObject, live: Live): number {
  const times = [
    ourManagerEntry(cluster)?.time,
    ...listAt(cluster, "status", "conditions").map((condition) => stringAt(condition, "lastTransitionTime")),
    ...allGenerated(cluster, live).flatMap(({ metadata }) => [
      metadata.deletionTimestamp,
      ...(metadata.managedFields ?? []).map(({ time }) => time),
    ]),
  ].flatMap((time) => Date.parse(time ?? "") || []);
  return times.length > 0 ? Math.max(...times) : Number.POSITIVE_INFINITY;
}
