import { listAt, numberAt, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { type Condition, explain } from "../../lib/kube/conditions.ts";
import { type KubeObject, kindOfId } from "../../lib/kube/object.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import { type Health, progressing, READY, type Unit } from "../../model/unit.ts";
import { MACHINE_DEPLOYMENT } from "./kinds.ts";
import { pauseOf } from "./steps.ts";

const BUSY_IF_TRUE = ["RollingOut", "ScalingUp", "ScalingDown", "Remediating", "Deleting"];
const BUSY_IF_FALSE = [
  "ControlPlaneMachinesUpToDate",
  "WorkerMachinesUpToDate",
  "MachinesUpToDate",
  "TopologyReconciled",
];
const TOPOLOGY_FAILURES = ["ReconcileFailed", "ClusterClassNotReconciled"];

/** Newer servers keep the new conditions apart when an object is read as v1beta1. */
function conditionsOf(object: KubeObject): Condition[] {
  const newer = listAt(object, "status", "v1beta2", "conditions");
  return (newer.length > 0 ? newer : listAt(object, "status", "conditions")) as unknown as Condition[];
}

/** `Available` stays true through an upgrade, so it is not enough: nothing may be out of date or under way. */
export function health(cluster: KubeObject, { members }: Unit, live: Live): Health {
  const pause = pauseOf(
    members.map(({ id }) => id),
    live,
  );
  if (pause) return { health: "suspended", message: `${pause.id} is paused` };
  const parts = members
    .filter(({ id }) => kindOfId(id) === MACHINE_DEPLOYMENT || kindOfId(id).includes("ControlPlane.controlplane."))
    .map(({ id, object }) => presentObject(live.get(id, object.apiVersion)) ?? object);
  const trouble = [cluster, ...parts].map(failureOf).find(Boolean) ?? availability(cluster);
  // A new object without a status is covered by the cluster's own.
  const reporting = parts.filter(
    (part) => part.metadata.generation !== 1 || Object.keys(objectAt(part, "status")).length > 0,
  );
  return trouble ?? [cluster, ...reporting].map(activityOf).find(Boolean) ?? READY;
}

/** Whether a control plane runs at the version that its spec has. */
export function isSettled(controlPlane: KubeObject): boolean {
  return !failureOf(controlPlane) && !availability(controlPlane) && !activityOf(controlPlane);
}

function failureOf(object: KubeObject): Health | undefined {
  const failed = conditionsOf(object).find(
    ({ type, status, severity, reason = "" }) =>
      status === "False" &&
      (type === "TopologyReconciled" ? TOPOLOGY_FAILURES.includes(reason) : type === "Ready" && severity === "Error"),
  );
  const message =
    stringAt(object, "status", "failureMessage") ??
    stringAt(object, "status", "failureReason") ??
    (failed && explain(failed)) ??
    (stringAt(object, "status", "phase") === "Failed" ? "its phase is Failed" : undefined);
  return message === undefined ? undefined : { health: "failed", message: about(object, message) };
}

function availability(object: KubeObject): Health | undefined {
  const conditions = conditionsOf(object);
  const condition =
    conditions.find(({ type }) => type === "Available") ?? conditions.find(({ type }) => type === "Ready");
  if (!condition) return progressing("waiting for Cluster API");
  if (condition.status !== "True") return progressing(explain(condition));
  const unready = ["controlPlaneReady", "infrastructureReady"].find(
    (field) => valueAt(object, "status", field) === false,
  );
  return unready ? progressing(`${unready} is false`) : undefined;
}

function activityOf(object: KubeObject): Health | undefined {
  const conditions = conditionsOf(object);
  const observed = numberAt(object, "status", "observedGeneration") ?? conditions[0]?.observedGeneration ?? 1;
  if (observed < (object.metadata.generation ?? 1))
    return progressing(about(object, "the latest change has not been seen yet"));
  const busy = conditions.find(({ type, status }) =>
    (status === "True" ? BUSY_IF_TRUE : status === "False" ? BUSY_IF_FALSE : []).includes(type),
  );
  const message = busy ? explain(busy) : behindSpec(object);
  return message === undefined ? undefined : progressing(about(object, message));
}

function behindSpec(object: KubeObject): string | undefined {
  const [running, wanted] = ["status", "spec"].map((part) => stringAt(object, part, "version"));
  if (running && wanted && running !== wanted) return `it runs ${running}, not yet ${wanted}`;
  const replicas = numberAt(object, "spec", "replicas") ?? 0;
  const short = ["upToDateReplicas", "updatedReplicas", "readyReplicas"].find(
    (field) => (numberAt(object, "status", field) ?? replicas) < replicas,
  );
  return (
    short &&
    `${numberAt(object, "status", short)} of ${replicas} machines ${short === "readyReplicas" ? "ready" : "up to date"}`
  );
}

function about(object: KubeObject, message: string): string {
  return object.kind === "Cluster" ? message : `${object.kind} ${object.metadata.name}: ${message}`;
}
