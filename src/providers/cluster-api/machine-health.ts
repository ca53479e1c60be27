// Looks at a cluster's MachineSets and Machines. They show a rollout seconds before the objects above them report it.

import { numberAt, sameJson, stringAt, valueAt } from "../../lib/json.ts";
import { isStale } from "../../lib/kube/conditions.ts";
import { type KubeObject, kindOf } from "../../lib/kube/object.ts";
import type { Live } from "../../model/backend.ts";
import { type Health, progressing } from "../../model/unit.ts";
import { findCondition } from "./conditions.ts";
import { objectsOf } from "./generated.ts";
import { CONTROL_PLANE_LABEL, DEPLOYMENT_LABEL, MACHINE, MACHINE_DEPLOYMENT, MACHINE_SET } from "./kinds.ts";
import { convert } from "./shape.ts";

const REVISION = "machinedeployment.clusters.x-k8s.io/revision";
const BUILT_FROM = ["version", "infrastructureRef", "bootstrap", "failureDomain"];
const STARTING = ["Pending", "Provisioning"];

/** `parts` are the cluster's live control plane and pools. Undefined if nothing is under way. */
export function machineActivity(
  cluster: KubeObject,
  parts: readonly KubeObject[],
  live: Live,
  now: Date,
): Health | undefined {
  const sets = objectsOf(cluster, MACHINE_SET, live);
  for (const deployment of parts.filter((part) => kindOf(part) === MACHINE_DEPLOYMENT)) {
    const own = sets.filter(({ metadata }) => metadata.labels?.[DEPLOYMENT_LABEL] === deployment.metadata.name);
    const message = setsBehind(deployment, own);
    if (message) return progressing(`MachineDeployment ${deployment.metadata.name}: ${message}`);
  }
  // Without the machine's name, the status stays the same from one machine to the next.
  const machines = objectsOf(cluster, MACHINE, live);
  const message = machines.map(machineBehind).find(Boolean);
  if (message) return progressing(message);
  const overdue = parts.find((part) => isDueForRollout(part, machines, now));
  return overdue && progressing(`${overdue.kind} ${overdue.metadata.name}: a machine is older than its rollout time`);
}

/** No timer wakes Cluster API at a rollout time, so minutes may pass before it reports anything. */
function isDueForRollout(part: KubeObject, machines: readonly KubeObject[], now: Date): boolean {
  const after = Date.parse(stringAt(convert(part).spec, "rollout", "after") ?? "");
  if (Number.isNaN(after) || after > now.getTime()) return false;
  const isOwn = ({ metadata: { labels = {} } }: KubeObject) =>
    kindOf(part) === MACHINE_DEPLOYMENT
      ? labels[DEPLOYMENT_LABEL] === part.metadata.name
      : CONTROL_PLANE_LABEL in labels;
  return machines.some(
    (machine) => isOwn(machine) && Date.parse(stringAt(machine, "metadata", "creationTimestamp") ?? "") < after,
  );
}

function setsBehind(deployment: KubeObject, sets: readonly KubeObject[]): string | undefined {
  const newest = Math.max(...sets.map(revisionOf));
  const size = (set: KubeObject, part: string) => numberAt(set, part, "replicas") ?? 0;
  const inUse = sets.filter((set) => size(set, "spec") + size(set, "status") > 0);
  // A rollout by time leaves the template as it is, so only the revision tells the sets apart.
  if (inUse.some((set) => revisionOf(set) < newest || !buildsAlike(set, deployment))) {
    return "an old MachineSet still has machines";
  }
  const isActing = (set: KubeObject) => isStale(set) || size(set, "spec") !== size(set, "status");
  return inUse.some(isActing) ? "its MachineSet has not caught up yet" : undefined;
}

function revisionOf({ metadata }: KubeObject): number {
  return Number(metadata.annotations?.[REVISION]) || 0;
}

function buildsAlike(set: KubeObject, deployment: KubeObject): boolean {
  const read = (object: KubeObject, field: string) => valueAt(convert(object).spec, "template", "spec", field);
  return BUILT_FROM.every((field) => sameJson(read(set, field), read(deployment, field)));
}

function machineBehind(machine: KubeObject): string | undefined {
  if (machine.metadata.deletionTimestamp) return "a machine is being deleted";
  if (findCondition(machine, "UpToDate")?.status === "False") return "a machine is out of date";
  return STARTING.includes(stringAt(machine, "status", "phase") ?? "") ? "a machine is starting" : undefined;
}
