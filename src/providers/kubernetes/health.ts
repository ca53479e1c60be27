// The health of Kubernetes' own kinds, and of custom kinds that follow its conventions.

import { listAt, numberAt, objectAt, stringAt } from "../../lib/json.ts";
import { conditionOf, explain, isStale } from "../../lib/kube/conditions.ts";
import { CRD, formatId, groupOf, type KubeObject, kindOf } from "../../lib/kube/object.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import { type Health, progressing, READY, type Unit } from "../../model/unit.ts";
import { firstTrue, isTrue } from "../shared/conditions.ts";
import { horizontalAutoscaler, verticalAutoscaler } from "./autoscaler-health.ts";
import { GATEWAY_GROUPS, gatewayHealth } from "./gateway-health.ts";

const NOT_SEEN = progressing("waiting for its controller");
const STUCK_CONTAINER = /BackOff|^Err|Error$|^InvalidImageName$/;

export const STORAGE_CLASS = "StorageClass.storage.k8s.io";
/** The scheduler sets this on a claim once a pod needs it. */
const SELECTED_NODE = "volume.kubernetes.io/selected-node";

const BY_KIND: Readonly<Record<string, (object: KubeObject, live: Live, now: Date) => Health>> = {
  "Deployment.apps": observed(deployment),
  "StatefulSet.apps": observed(statefulSet),
  "DaemonSet.apps": observed(daemonSet),
  "ReplicaSet.apps": observed((set) => failure(set, "ReplicaFailure") ?? counted(set, ["availableReplicas"])),
  "Job.batch": job,
  Pod: pod,
  PersistentVolumeClaim: claim,
  PersistentVolume: volume,
  Service: service,
  "HorizontalPodAutoscaler.autoscaling": (autoscaler, _live, now) => horizontalAutoscaler(autoscaler, now),
  "VerticalPodAutoscaler.autoscaling.k8s.io": verticalAutoscaler,
  [CRD]: (crd) => byCondition(crd, ["Established"]) ?? NOT_SEEN,
  "APIService.apiregistration.k8s.io": (api) => byCondition(api, ["Available"]) ?? NOT_SEEN,
};

export function health(object: KubeObject, _unit: Unit, live: Live, now: Date): Health {
  const known = BY_KIND[kindOf(object)];
  if (known) return known(object, live, now);
  const group = groupOf(object.apiVersion);
  const reported = GATEWAY_GROUPS.includes(group) ? gatewayHealth(object) : undefined;
  if (reported) return reported;
  const isBuiltIn =
    !group.includes(".") || /^(?:[a-z]+|rbac\.authorization|flowcontrol\.apiserver)\.k8s\.io$/.test(group);
  return isBuiltIn ? READY : custom(object, live.served(kindOf(object))?.hasStatus);
}

/** An object without a known condition is never taken for ready. */
function custom(object: KubeObject, hasStatus: boolean | undefined): Health {
  if (isStale(object)) return NOT_SEEN;
  const told =
    failure(object, "Stalled") ??
    failure(object, "Degraded", "degraded") ??
    byCondition(object, ["Ready", "Available"]);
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

function failure(object: KubeObject, type: string, health: "failed" | "degraded" = "failed"): Health | undefined {
  const condition = firstTrue(object, type);
  return condition && { health, message: explain(condition) };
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
  if (isTrue(object, "Complete")) return READY;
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

function claim(object: KubeObject, live: Live): Health {
  const phase = stringAt(object, "status", "phase");
  if (phase === "Lost") return { health: "failed", message: "its volume is lost" };
  if (phase === "Bound") return READY;
  return awaitsConsumer(object, live)
    ? { health: "ready", message: "it gets its volume when a pod first uses it" }
    : progressing("not bound to a volume yet");
}

function awaitsConsumer(claim: KubeObject, live: Live): boolean {
  const name = stringAt(claim, "spec", "storageClassName");
  const isAsked = claim.metadata.annotations?.[SELECTED_NODE] ?? stringAt(claim, "spec", "volumeName");
  if (!name || isAsked) return false;
  const storageClass = presentObject(live.get(formatId({ kind: STORAGE_CLASS, name })));
  return stringAt(storageClass, "volumeBindingMode") === "WaitForFirstConsumer";
}

function volume(object: KubeObject): Health {
  if (stringAt(object, "status", "phase") !== "Failed") return READY;
  return { health: "failed", message: stringAt(object, "status", "message") ?? "it could not be reclaimed" };
}

function service(object: KubeObject): Health {
  const needsAddress = stringAt(object, "spec", "type") === "LoadBalancer";
  const hasAddress = listAt(object, "status", "loadBalancer", "ingress").length > 0;
  return needsAddress && !hasAddress ? progressing("its load balancer has no address yet") : READY;
}
