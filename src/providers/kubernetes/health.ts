import { listAt, numberAt, objectAt, stringAt } from "../../lib/json.ts";
import { conditionOf, explain, isStale } from "../../lib/kube/conditions.ts";
import { CRD, groupOf, type KubeObject, kindOf } from "../../lib/kube/object.ts";
import type { Live } from "../../model/backend.ts";
import { type Health, progressing, READY, type Unit } from "../../model/unit.ts";

const NOT_SEEN = progressing("waiting for its controller");
const STUCK_CONTAINER = /BackOff|^Err|Error$|^InvalidImageName$/;

const BY_KIND: Readonly<Record<string, (object: KubeObject) => Health>> = {
  "Deployment.apps": observed(deployment),
  "StatefulSet.apps": observed(statefulSet),
  "DaemonSet.apps": observed(daemonSet),
  "ReplicaSet.apps": observed((set) => failure(set, "ReplicaFailure") ?? counted(set, ["availableReplicas"])),
  "Job.batch": job,
  Pod: pod,
  PersistentVolumeClaim: claim,
  Service: service,
  [CRD]: (crd) => byCondition(crd, ["Established"]) ?? NOT_SEEN,
  "APIService.apiregistration.k8s.io": (api) => byCondition(api, ["Available"]) ?? NOT_SEEN,
};

export function health(object: KubeObject, _unit: Unit, live: Live): Health {
  const known = BY_KIND[kindOf(object)];
  if (known) return known(object);
  const group = groupOf(object.apiVersion);
  const isBuiltIn =
    !group.includes(".") || /^(?:[a-z]+|rbac\.authorization|flowcontrol\.apiserver)\.k8s\.io$/.test(group);
  return isBuiltIn ? READY : custom(object, live.served(kindOf(object))?.hasStatus);
}

/** An object without a known condition is never taken for ready. */
function custom(object: KubeObject, hasStatus: boolean | undefined): Health {
  if (isStale(object)) return NOT_SEEN;
  const told = failure(object, "Stalled") ?? byCondition(object, ["Ready", "Available"]);
  if (told) return told;
  if (hasStatus === false) return READY;
  const isEmpty = Object.keys(objectAt(object, "status")).length === 0;
  return hasStatus && isEmpty ? NOT_SEEN : { health: "unknown", message: "it reports no Ready or Available condition" };
}

function byCondition(object: KubeObject, types: readonly string[]): Health | undefined {
  const condition = types.map((type) => conditionOf(object, type)).find(Boolean);
  if (!condition) return undefined;
  if (isStale(object, condition.observedGeneration)) return NOT_SEEN;
  return condition.status === "True" ? READY : progressing(explain(condition));
}

function failure(object: KubeObject, type: string): Health | undefined {
  const condition = conditionOf(object, type);
  return condition?.status === "True" ? { health: "failed", message: explain(condition) } : undefined;
}

function observed(judge: (object: KubeObject) => Health): (object: KubeObject) => Health {
  return (object) =>
    isStale(object, numberAt(object, "status", "observedGeneration") ?? -1) ? NOT_SEEN : judge(object);
}

function statusCount(object: KubeObject, field: string): number {
  return numberAt(object, "status", field) ?? 0;
}

function counted(
  object: KubeObject,
  fields: readonly string[],
  wanted = numberAt(object, "spec", "replicas") ?? 1,
): Health {
  const short = fields.find((field) => statusCount(object, field) < wanted);
  if (short === undefined) return READY;
  return progressing(`${statusCount(object, short)} of ${wanted} pods ${/updated/.test(short) ? "updated" : "ready"}`);
}

function deployment(object: KubeObject): Health {
  if (objectAt(object, "spec").paused) return { health: "suspended", message: "its rollout is paused" };
  const progress = conditionOf(object, "Progressing");
  if (progress?.reason === "ProgressDeadlineExceeded") return { health: "failed", message: explain(progress) };
  const rollout = failure(object, "ReplicaFailure") ?? counted(object, ["updatedReplicas", "availableReplicas"]);
  const old = statusCount(object, "replicas") - statusCount(object, "updatedReplicas");
  return rollout === READY && old > 0 ? progressing(`${old} old pods are still running`) : rollout;
}

function statefulSet(object: KubeObject): Health {
  const ready = counted(object, ["readyReplicas"]);
  if (ready !== READY || stringAt(object, "spec", "updateStrategy", "type") === "OnDelete") return ready;
  const heldBack = numberAt(object, "spec", "updateStrategy", "rollingUpdate", "partition") ?? 0;
  return counted(object, ["updatedReplicas"], (numberAt(object, "spec", "replicas") ?? 1) - heldBack);
}

function daemonSet(object: KubeObject): Health {
  const rolls = stringAt(object, "spec", "updateStrategy", "type") !== "OnDelete";
  const fields = rolls ? ["updatedNumberScheduled", "numberAvailable"] : ["numberAvailable"];
  return counted(object, fields, statusCount(object, "desiredNumberScheduled"));
}

function job(object: KubeObject): Health {
  if (conditionOf(object, "Complete")?.status === "True") return READY;
  if (objectAt(object, "spec").suspend) return { health: "suspended", message: "the job is suspended" };
  return failure(object, "Failed") ?? progressing("the job has not finished");
}

function pod(object: KubeObject): Health {
  const phase = stringAt(object, "status", "phase");
  if (phase === "Succeeded") return READY;
  if (phase === "Failed")
    return { health: "failed", message: stringAt(object, "status", "message") ?? "the pod failed" };
  const containers = ["initContainerStatuses", "containerStatuses"].flatMap((field) => listAt(object, "status", field));
  const stuck = containers
    .map((each) => stringAt(each, "state", "waiting", "reason") ?? "")
    .find((reason) => STUCK_CONTAINER.test(reason));
  return stuck ? { health: "degraded", message: stuck } : (byCondition(object, ["Ready"]) ?? NOT_SEEN);
}

function claim(object: KubeObject): Health {
  const phase = stringAt(object, "status", "phase");
  if (phase === "Lost") return { health: "failed", message: "its volume is lost" };
  return phase === "Bound" ? READY : progressing("not bound to a volume yet");
}

function service(object: KubeObject): Health {
  const needsAddress = stringAt(object, "spec", "type") === "LoadBalancer";
  const hasAddress = listAt(object, "status", "loadBalancer", "ingress").length > 0;
  return needsAddress && !hasAddress ? progressing("its load balancer has no address yet") : READY;
}
