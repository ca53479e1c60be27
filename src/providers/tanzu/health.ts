import { TMC_CLUSTER } from "../../backends/tmc/objects.ts";
import { listAt, stringAt } from "../../lib/json.ts";
import { FIELD_MANAGER, formatId, type KubeObject, kindOf } from "../../lib/kube/object.ts";
import { count } from "../../lib/text.ts";
import type { Live } from "../../model/backend.ts";
import { type Health, progressing, type Unit } from "../../model/unit.ts";
import { health as clusterApiHealth } from "../cluster-api/health.ts";
import { tmcHealth } from "./mission-control/health.ts";
import type { Policy } from "./policy.ts";

export function health(root: KubeObject, unit: Unit, live: Live, now: Date): Health {
  const policy = unit.policy as Policy;
  const { minutes, failsOnTimeout } = policy;
  const current = kindOf(root) === TMC_CLUSTER ? tmcHealth(root, unit, policy) : directHealth(root, unit, live, now);
  const isLate = minutes > 0 && now.getTime() - underWaySince(root) > minutes * 60_000;
  if (current.health !== "progressing" || !isLate) return current;
  const message = `not ready after ${count(minutes, "minute")}: ${current.message}`;
  return { ...current, health: failsOnTimeout ? "failed" : "progressing", message };
}

function directHealth(root: KubeObject, unit: Unit, live: Live, now: Date): Health {
  const own = clusterApiHealth(root, unit, live, now);
  return (own.health === "ready" && (unit.policy as Policy).waitsForKubeconfig && missingKubeconfig(root, live)) || own;
}

function missingKubeconfig({ metadata: { name, namespace } }: KubeObject, live: Live): Health | undefined {
  const secret = live.get(formatId({ kind: "Secret", namespace, name: `${name}-kubeconfig` }));
  if (secret.state === "present") return undefined;
  return progressing(
    secret.state === "absent" ? "waiting for its kubeconfig" : `its kubeconfig cannot be read: ${secret.cause}`,
  );
}

/** Our last write, or the cluster's last change of condition: one that is repaired months later gets its full time too. */
function underWaySince(cluster: KubeObject): number {
  const times = [
    cluster.metadata.managedFields?.find(({ manager }) => manager === FIELD_MANAGER)?.time,
    ...listAt(cluster, "status", "conditions").map((condition) => stringAt(condition, "lastTransitionTime")),
  ].flatMap((time) => Date.parse(time ?? "") || []);
  return times.length > 0 ? Math.max(...times) : Number.POSITIVE_INFINITY;
}
