// What a bare-metal cluster really runs: Cluster API's machines, each with its server and its workflow.

import { groupBy } from "../../lib/collections.ts";
import { valueAt } from "../../lib/json.ts";
import { formatId, type KubeObject, kindOf } from "../../lib/kube/object.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import { CONTROL_PLANE_GROUP, type MachineStatus, type Running, type SeenGroup } from "../../model/running.ts";
import type { Unit } from "../../model/unit.ts";
import { CLUSTER } from "../cluster-api/kinds.ts";
import {
  running as clusterApiRunning,
  groupNameOfMachine,
  infrastructureNames,
  runningIn,
  troubleOf,
} from "../cluster-api/running.ts";
import { isTrue } from "../shared/conditions.ts";
import { type Install, installsOf } from "./installs.ts";
import { EKSA_CLUSTER, EKSA_NAMESPACE } from "./kinds.ts";
import { groupsOfCluster } from "./machines.ts";

export function running(root: KubeObject, unit: Unit, live: Live): Running {
  const clusterId = formatId({ kind: CLUSTER, namespace: EKSA_NAMESPACE, name: root.metadata.name });
  const isNative = kindOf(root) === EKSA_CLUSTER;
  const seen = isNative ? runningIn(clusterId, [], live) : clusterApiRunning(root, unit, live);
  const groups = withInstalls(seen.groups, installsOf(root, live), infrastructureNames(clusterId, live));
  return { ...seen, groups: isNative ? asNativeGroups(root, groups, live) : groups, condition: troubleOf(root) };
}

function withInstalls(
  groups: readonly SeenGroup[],
  installs: readonly Install[],
  installNames: ReadonlyMap<string, string | undefined>,
): readonly SeenGroup[] {
  if (installNames.size === 0) return withoutMachines(groups, installs);
  const byName = new Map(installs.map((install) => [install.name, install]));
  const completed = (machine: MachineStatus) => ({
    ...machine,
    ...serverAndWorkflow(byName.get(installNames.get(machine.name) ?? machine.name)),
  });
  return groups.map((group) => ({ ...group, machines: group.machines?.map(completed) }));
}

/** A target need not let us read Machines. Its TinkerbellMachines then stand for them. */
function withoutMachines(groups: readonly SeenGroup[], installs: readonly Install[]): SeenGroup[] {
  const result = new Map(groups.map((group) => [group.name, group]));
  for (const [name, own] of groupBy(installs, ({ object }) => groupNameOfMachine(object))) {
    const machines = own.map((install) => ({
      name: install.name,
      ready: valueAt(install.object, "status", "ready") === true,
      ...serverAndWorkflow(install),
    }));
    result.set(name, { ...result.get(name), name, machines });
  }
  return [...result.values()];
}

function serverAndWorkflow(install: Install | undefined): Pick<MachineStatus, "server" | "workflow"> {
  return { ...(install?.server && { server: install.server }), ...(install?.state && { workflow: install.state }) };
}

/** EKS Anywhere puts the cluster's name before that of a pool. Its conditions tell of groups that we cannot see. */
function asNativeGroups(cluster: KubeObject, groups: readonly SeenGroup[], live: Live): SeenGroup[] {
  const prefix = `${cluster.metadata.name}-`;
  const result = new Map<string, SeenGroup>();
  for (const { name } of groupsOfCluster(cluster, (id) => presentObject(live.get(id)))) {
    const type = name === CONTROL_PLANE_GROUP ? "ControlPlaneReady" : "WorkersReady";
    result.set(name, { name, isReady: isTrue(cluster, type) });
  }
  for (const group of groups) {
    const name = group.name.startsWith(prefix) ? group.name.slice(prefix.length) : group.name;
    result.set(name, { ...result.get(name), ...group, name });
  }
  return [...result.values()];
}
