// Renders a Tanzu manifest as the object that the Mission Control back end applies.

import { namespaceFor, TMC_CLUSTER, TMC_VERSION } from "../../../backends/tmc/objects.ts";
import { type Json, type JsonObject, mapChildren } from "../../../lib/json.ts";
import { type KubeObject, type ObjectMeta, typeOfId } from "../../../lib/kube/object.ts";
import { ownerLabels, type TargetConfig } from "../../../model/fleet.ts";
import type { Variable } from "../../cluster-api/types.ts";
import { poolNameOf } from "../manifest.ts";
import { toSend, withoutEmpty } from "../render.ts";
import type { Nodes, TanzuCluster } from "../types.ts";

/** What Mission Control fills in is left out, so that it is never compared. */
export function renderForTmc({ fullName, meta, spec }: TanzuCluster, target: TargetConfig): KubeObject {
  const { variables, controlPlane, nodePools, ...topology } = spec.topology;
  const pools = nodePools.map((pool) => [
    poolNameOf(pool),
    { ...nodesOf(pool.spec), ...described(pool.info?.description || pool.meta?.description) },
  ]);
  const metadata = {
    name: fullName.name,
    namespace: namespaceFor(fullName),
    labels: { ...toSend(meta?.labels), ...ownerLabels(target) },
    annotations: toSend(meta?.annotations),
  };
  return {
    ...typeOfId(`${TMC_CLUSTER}/`, TMC_VERSION),
    metadata: plain(metadata) as ObjectMeta,
    spec: {
      ...plain({ ...spec, topology: {} }),
      ...described(meta?.description),
      clusterGroupName: spec.clusterGroupName || "default",
      topology: {
        ...plain(topology),
        variables: byName(variables),
        controlPlane: nodesOf(controlPlane),
        nodePools: Object.fromEntries(pools),
      },
    },
  };
}

/** The API leaves out what is empty. */
function plain(fields: object): JsonObject {
  return withoutEmpty(mapChildren(fields as Json, (child) => (child === "" ? undefined : child))) as JsonObject;
}

function described(description: string | undefined): JsonObject {
  return description ? { description } : {};
}

function byName(variables: readonly Variable[]): JsonObject {
  return Object.fromEntries(variables.map(({ name, value }) => [name, value]));
}

function nodesOf({ overrides = [], metadata, ...fields }: Nodes): JsonObject {
  return {
    ...plain({ ...fields, metadata: { labels: toSend(metadata?.labels), annotations: toSend(metadata?.annotations) } }),
    ...(overrides.length > 0 && { overrides: byName(overrides) }),
  };
}
