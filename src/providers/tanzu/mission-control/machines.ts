// The machines of a Mission Control cluster, read from its object.

import { POOLS } from "../../../backends/tmc/objects.ts";
import { type Json, numberAt, objectAt, valueAt } from "../../../lib/json.ts";
import type { KubeObject } from "../../../lib/kube/object.ts";
import type { MachineGroup } from "../../../model/machines.ts";
import { CONTROL_PLANE_GROUP } from "../../../model/running.ts";

/** The fields of a topology, and of its control plane or a pool, whose change replaces machines. */
export const OF_CLUSTER = ["version", "clusterClass", "variables"];
export const OF_NODES = ["class", "failureDomain", "osImage", "overrides"];

export function groupsOfTmcCluster(cluster: KubeObject): MachineGroup[] {
  const topology = objectAt(cluster, "spec", "topology");
  const pick = (from: Json | undefined, fields: readonly string[]) =>
    Object.fromEntries(fields.map((field) => [field, valueAt(from, field)]));
  const group = (name: string, nodes: Json | undefined): MachineGroup => ({
    name,
    count: numberAt(nodes, "replicas") ?? 0,
    builtFrom: { ...pick(topology, OF_CLUSTER), ...pick(nodes, OF_NODES) },
  });
  const pools = Object.entries(objectAt(cluster, ...POOLS)).map(([name, pool]) => group(name, pool));
  return [group(CONTROL_PLANE_GROUP, topology.controlPlane), ...pools];
}
