// The health of a cluster. It is ready only when every controller between the Cluster and its Machines has acted.

import { numberAt, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { type Condition, explain } from "../../lib/kube/conditions.ts";
import { type KubeObject, kindOfId } from "../../lib/kube/object.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import { type Health, progressing, READY, type Unit } from "../../model/unit.ts";
import { conditionsOf, findCondition } from "./conditions.ts";
import { topologyParts } from "./generated.ts";
import { isControlPlaneKind, WORKERS } from "./kinds.ts";
import { machineActivity } from "./machine-health.ts";
import { isPaused, pauseOf } from "./pause.ts";
import { classIdOf } from "./references.ts";
import { topologyHealth } from "./topology-health.ts";

const BUSY_IF_TRUE = ["RollingOut", "ScalingUp", "ScalingDown", "Remediating", "Deleting"];
const BUSY_IF_FALSE = ["ControlPlaneMachinesUpToDate", "WorkerMachinesUpToDate", "MachinesUpToDate"];
const STATE_BY_COUNT = { upToDateReplicas: "up to date", updatedReplicas: "up to date", readyReplicas: "ready" };

/** `Available` stays true through an upgrade, so it is not enough: nothing may be out of date or under way. */
export function health(cluster: KubeObject, { members }: Unit, live: Live, now: Date): Health {
  const pause = pauseOf(
    members.map(({ id }) => id),
    live,
  );
  if (pause) return { health: "suspended", message: `${pause.id} is paused` };
  const fromGit = members
    .filter(({ id }) => WORKERS.includes(kindOfId(id)) || isControlPlaneKind(kindOfId(id)))
    .map(({ id, object }) => presentObject(live.get(id, object.apiVersion)) ?? object);
  const parts = [...fromGit, ...topologyParts(cluster, live)];
  const topology = topologyHealth(cluster, live, now);
  const failure = [cluster, ...parts].map(failureOf).find(Boolean);
  if (failure) return failure;
  if (topology?.health === "failed") return topology;
  const unfinished =
    availability(cluster) ??
    activityOf(cluster) ??
    topology ??
    parts.map((part) => partActivity(part, cluster)).find(Boolean) ??
    machineActivity(cluster, parts, live, now);
  if (!unfinished) return READY;
  const clusterClass = presentObject(live.get(classIdOf(cluster) ?? ""));
  const paused = [clusterClass, ...parts].find((object) => object && isPaused(object));
  if (!paused) return unfinished;
  return { ...unfinished, message: `${unfinished.message} (${paused.kind} ${paused.metadata.name} is paused)` };
}

function partActivity(part: KubeObject, cluster: KubeObject): Health | undefined {
  const isUnreported = part.metadata.generation === 1 && Object.keys(objectAt(part, "status")).length === 0;
  if (!isUnreported) return activityOf(part);
  // Cluster API gives each Cluster a phase, and each part a status. Without a phase, no part is expected to report.
  const isExpected = stringAt(cluster, "status", "phase") !== undefined;
  return isExpected ? progressing(about(part, "it has not been seen yet")) : undefined;
}

/** Whether a control plane runs at the version that its spec has. */
export function isSettled(controlPlane: KubeObject): boolean {
  return !failureOf(controlPlane) && !availability(controlPlane) && !activityOf(controlPlane);
}

function failureOf(object: KubeObject): Health | undefined {
  const failed = conditionsOf(object).find(
    ({ type, status, severity }) => type === "Ready" && status === "False" && severity === "Error",
  );
  const message =
    stringAt(object, "status", "failureMessage") ??
    stringAt(object, "status", "failureReason") ??
    (failed && explain(failed)) ??
    (stringAt(object, "status", "phase") === "Failed" ? failedPhase(object) : undefined);
  return message === undefined ? undefined : { health: "failed", message: about(object, message) };
}

/** The condition that sums up all others. v1beta1 calls it `Ready`. */
function summaryOf(object: KubeObject): Condition | undefined {
  return findCondition(object, "Available") ?? findCondition(object, "Ready");
}

function failedPhase(object: KubeObject): string {
  const condition = summaryOf(object);
  return condition?.status === "False" && condition.message
    ? `its phase is Failed: ${explain(condition)}`
    : "its phase is Failed";
}

function availability(object: KubeObject): Health | undefined {
  const condition = summaryOf(object);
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
  const busy = conditions.find(isBusy);
  const message = busy ? explain(busy) : behindSpec(object);
  return message === undefined ? undefined : progressing(about(object, message));
}

function isBusy({ type, status }: Condition): boolean {
  return (status === "True" && BUSY_IF_TRUE.includes(type)) || (status === "False" && BUSY_IF_FALSE.includes(type));
}

function behindSpec(object: KubeObject): string | undefined {
  const [running, wanted] = ["status", "spec"].map((part) => stringAt(object, part, "version"));
  if (running && wanted && running !== wanted) return `it runs ${running}, not yet ${wanted}`;
  const replicas = numberAt(object, "spec", "replicas");
  if (replicas === undefined) return undefined;
  const present = numberAt(object, "status", "replicas") ?? 0;
  if (present > replicas) return `it has ${present} machines, and wants ${replicas}`;
  for (const [field, state] of Object.entries(STATE_BY_COUNT)) {
    const counted = numberAt(object, "status", field);
    if (counted !== undefined && counted < replicas) return `${counted} of ${replicas} machines ${state}`;
  }
  return undefined;
}

function about(object: KubeObject, message: string): string {
  return object.kind === "Cluster" ? message : `${object.kind} ${object.metadata.name}: ${message}`;
}
