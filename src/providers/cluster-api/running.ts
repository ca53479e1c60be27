// Reads what a cluster really runs from its control plane, its pools and their Machines.

import { compareText, groupBy } from "../../lib/collections.ts";
import { numberAt, stringAt } from "../../lib/json.ts";
import { idOf, type KubeObject, kindOf } from "../../lib/kube/object.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import {
  CONTROL_PLANE_GROUP,
  type ConditionStatus,
  conditionStatus,
  type MachineStatus,
  type Running,
  type SeenGroup,
} from "../../model/running.ts";
import type { Unit } from "../../model/unit.ts";
import { findCondition } from "./conditions.ts";
import { objectsOf } from "./generated.ts";
import { CONTROL_PLANE, CONTROL_PLANE_LABEL, DEPLOYMENT_LABEL, isControlPlaneKind, MACHINE, WORKERS } from "./kinds.ts";

const TOPOLOGY_NAME_LABELS = ["topology.cluster.x-k8s.io/deployment-name", "topology.cluster.x-k8s.io/pool-name"];
const OWNER_NAME_LABELS = [DEPLOYMENT_LABEL, "cluster.x-k8s.io/pool-name"];
const UNGROUPED = "other machines";

/** From the most general to the most specific. `Ready` sums up the others, with their messages. */
const MACHINE_CONDITIONS = ["Ready", "InfrastructureReady", "NodeHealthy", "NodeReady"];
const CLUSTER_CONDITIONS = ["Available", "Ready", "TopologyReconciled", "ControlPlaneReady", "WorkersReady"];

export function running(cluster: KubeObject, { members }: Unit, live: Live): Running {
  const fromGit = members.flatMap(({ id, object }) => presentObject(live.get(id, object.apiVersion)) ?? []);
  return { ...runningIn(idOf(cluster), fromGit, live), condition: troubleOf(cluster) };
}

export function troubleOf(cluster: KubeObject): ConditionStatus | undefined {
  return firstUnmet(cluster, CLUSTER_CONDITIONS);
}

/** `known` are live objects that belong to the cluster, even if they lack its label. */
export function runningIn(clusterId: string, known: readonly KubeObject[], live: Live): Running {
  const labelled = [CONTROL_PLANE, ...WORKERS].flatMap((kind) => objectsOf(clusterId, kind, live));
  const parts = new Map([...labelled, ...known].filter(isPart).map((part) => [groupNameOfPart(part), part]));
  const machines = objectsOf(clusterId, MACHINE, live);
  const machinesByGroup = groupBy(machines, groupNameOfMachine);
  const names = new Set([...parts.keys(), ...machinesByGroup.keys()]);
  return {
    groups: [...names].map((name) => seenGroup(name, parts.get(name), machinesByGroup.get(name))),
    versions: versionsOf(machines, parts.get(CONTROL_PLANE_GROUP)),
    isRolling: [...parts.values()].some((part) => findCondition(part, "RollingOut")?.status === "True"),
  };
}

function isPart(object: KubeObject): boolean {
  return WORKERS.includes(kindOf(object)) || isControlPlaneKind(kindOf(object));
}

function firstLabel({ metadata }: KubeObject, keys: readonly string[]): string | undefined {
  return keys.map((key) => metadata.labels?.[key]).find(Boolean);
}

function groupNameOfPart(part: KubeObject): string {
  if (isControlPlaneKind(kindOf(part))) return CONTROL_PLANE_GROUP;
  return firstLabel(part, TOPOLOGY_NAME_LABELS) ?? part.metadata.name;
}

/** Cluster API puts these labels on a Machine, and on the infrastructure's object for it. */
export function groupNameOfMachine(machine: KubeObject): string {
  if (machine.metadata.labels?.[CONTROL_PLANE_LABEL] !== undefined) return CONTROL_PLANE_GROUP;
  return firstLabel(machine, [...TOPOLOGY_NAME_LABELS, ...OWNER_NAME_LABELS]) ?? UNGROUPED;
}

function seenGroup(name: string, part: KubeObject | undefined, objects: readonly KubeObject[] | undefined): SeenGroup {
  const machines = objects?.map(machineStatus).sort((a, b) => compareText(a.name, b.name));
  // A count of zero is left out of a status.
  const hasCounts = numberAt(part, "status", "replicas") !== undefined;
  const reported = numberAt(part, "status", "readyReplicas") ?? (hasCounts ? 0 : undefined);
  return {
    name,
    wanted: numberAt(part, "spec", "replicas"),
    ready: machines ? machines.filter(({ ready }) => ready).length : reported,
    machines,
  };
}

export function machineStatus(machine: KubeObject): MachineStatus {
  const phase = machine.metadata.deletionTimestamp ? "Deleting" : stringAt(machine, "status", "phase");
  const unmet = firstUnmet(machine, MACHINE_CONDITIONS);
  const saysReady = phase ? phase === "Running" : findCondition(machine, "Ready")?.status === "True";
  const version = versionOf(machine);
  return {
    name: machine.metadata.name,
    ready: saysReady && !unmet,
    ...(phase && { phase }),
    ...(version && { version }),
    ...(unmet && { condition: unmet }),
  };
}

function firstUnmet(object: KubeObject, types: readonly string[]): ConditionStatus | undefined {
  const unmet = types.map((type) => findCondition(object, type)).find((found) => found && found.status !== "True");
  return unmet && conditionStatus(unmet);
}

/** A Machine's own version never changes. A node that was upgraded in place is ahead of it. */
function versionOf(machine: KubeObject): string | undefined {
  return stringAt(machine, "status", "nodeInfo", "kubeletVersion") || stringAt(machine, "spec", "version");
}

/** A Machine runs its version only once its node has joined. */
function versionsOf(machines: readonly KubeObject[], controlPlane: KubeObject | undefined): string[] | undefined {
  if (machines.some(versionOf)) return machines.filter(hasNode).flatMap((machine) => versionOf(machine) ?? []);
  const lowest = stringAt(controlPlane, "status", "version");
  return lowest ? [lowest] : undefined;
}

function hasNode(machine: KubeObject): boolean {
  return (
    stringAt(machine, "status", "nodeRef", "name") !== undefined || stringAt(machine, "status", "phase") === "Running"
  );
}

/** By the name of a Machine, the name of its infrastructure's object. */
export function infrastructureNames(clusterId: string, live: Live): Map<string, string | undefined> {
  const machines = objectsOf(clusterId, MACHINE, live);
  return new Map(machines.map((each) => [each.metadata.name, stringAt(each, "spec", "infrastructureRef", "name")]));
}
