// Renders a Tanzu manifest as a Cluster API Cluster.

import { type Json, type JsonObject, mapChildren } from "../../lib/json.ts";
import { type KubeObject, PRUNE_ANNOTATION } from "../../lib/kube/object.ts";
import type { Labels } from "../../lib/kube/selector.ts";
import { isEmptyCollection } from "../shared/values.ts";
import { poolNameOf } from "./manifest.ts";
import { CLASS_NAMESPACE, PREFIX } from "./policy.ts";
import type { Nodes, TanzuCluster } from "./types.ts";

/** Mission Control would fill these in. */
const DEFAULT_RANGES = { pods: ["192.168.0.0/16"], services: ["10.96.0.0/12"] };
const OS_IMAGE = "run.tanzu.vmware.com/resolve-os-image";
const EXPORTED = /tmc\.cloud\.vmware\.com|x-customer-domain|GeneratedTemplateID/;

export function rangesOf({ spec }: TanzuCluster, field: keyof typeof DEFAULT_RANGES): string[] {
  const given = spec.topology.network?.[field]?.cidrBlocks ?? [];
  return given.length > 0 ? given : DEFAULT_RANGES[field];
}

/** Without what an export adds, and without our client-side settings. */
export function toSend(map: Labels = {}): Labels {
  const isSent = (key: string) => !EXPORTED.test(key) && (!key.startsWith(PREFIX) || key === PRUNE_ANNOTATION);
  return Object.fromEntries(Object.entries(map).filter(([key]) => isSent(key)));
}

/** v1beta2 refuses an empty map or list. */
export function withoutEmpty(value: Json): Json {
  return mapChildren(value, (child, key) => {
    if (key === "value") return child;
    const inner = withoutEmpty(child);
    return inner === null || isEmptyCollection(inner) ? undefined : inner;
  });
}

function entryOf({ replicas, metadata, overrides = [], osImage, failureDomain }: Nodes): JsonObject {
  const image = osImage && `os-name=${osImage.name},os-version=${osImage.version},os-arch=${osImage.arch}`;
  const annotations = { ...toSend(metadata?.annotations), ...(image && { [OS_IMAGE]: image }) };
  return {
    replicas,
    ...(failureDomain && { failureDomain }),
    metadata: { labels: toSend(metadata?.labels), annotations },
    variables: { overrides: overrides.map(({ name, value }) => ({ name, value })) },
  };
}

/** The Cluster API Cluster that a manifest stands for. */
export function renderCluster(
  cluster: TanzuCluster,
  version: "v1beta1" | "v1beta2",
  classNamespace = cluster.meta?.annotations?.[CLASS_NAMESPACE],
): KubeObject {
  const {
    fullName,
    meta,
    spec: { topology },
  } = cluster;
  const { clusterClass, network, nodePools } = topology;
  const ofClass =
    version === "v1beta1"
      ? { class: clusterClass, ...(classNamespace && { classNamespace }) }
      : { classRef: { name: clusterClass, ...(classNamespace && { namespace: classNamespace }) } };
  const pools = nodePools.map((pool) => ({
    name: poolNameOf(pool),
    class: pool.spec.class ?? "",
    ...entryOf(pool.spec),
  }));
  return withoutEmpty({
    apiVersion: `cluster.x-k8s.io/${version}`,
    kind: "Cluster",
    metadata: {
      name: fullName.name,
      namespace: fullName.provisionerName,
      labels: toSend(meta?.labels),
      annotations: toSend(meta?.annotations),
    },
    spec: {
      clusterNetwork: {
        pods: { cidrBlocks: rangesOf(cluster, "pods") },
        services: { cidrBlocks: rangesOf(cluster, "services") },
        ...(network?.serviceDomain && { serviceDomain: network.serviceDomain }),
      },
      topology: {
        ...ofClass,
        version: topology.version,
        variables: topology.variables.map(({ name, value }) => ({ name, value })),
        controlPlane: entryOf(topology.controlPlane),
        workers: { machineDeployments: pools },
      },
    },
  }) as KubeObject;
}
