// Finds the live objects that Cluster API's controllers have made for a cluster.

import { formatId, idOf, type KubeObject } from "../../lib/kube/object.ts";
import { type Live, objectsWith } from "../../model/backend.ts";
import type { ObservedKind } from "../../model/provider.ts";
import {
  CLUSTER,
  CLUSTER_LABEL,
  CONTROL_PLANE,
  MACHINE,
  MACHINE_DEPLOYMENT,
  MACHINE_POOL,
  MACHINE_SET,
  TOPOLOGY_OWNED_LABEL,
} from "./kinds.ts";

/** What a provider must observe if it uses Cluster API's health. */
export const GENERATED_KINDS: readonly ObservedKind[] = [
  CONTROL_PLANE,
  MACHINE_DEPLOYMENT,
  MACHINE_POOL,
  MACHINE_SET,
  MACHINE,
].map((kind) => ({ kind, isOptional: true }));

function clusterByLabel({ metadata: { namespace, labels } }: KubeObject): string {
  return formatId({ kind: CLUSTER, namespace, name: labels?.[CLUSTER_LABEL] ?? "" });
}

/** `cluster` is a Cluster, or its id. */
export function objectsOf(cluster: KubeObject | string, kind: string, live: Live): readonly KubeObject[] {
  return objectsWith(live, kind, clusterByLabel, typeof cluster === "string" ? cluster : idOf(cluster));
}

/** The control plane and the pools that were made from the cluster's topology. */
export function topologyParts(cluster: KubeObject, live: Live): KubeObject[] {
  return [CONTROL_PLANE, MACHINE_DEPLOYMENT, MACHINE_POOL]
    .flatMap((kind) => objectsOf(cluster, kind, live))
    .filter(({ metadata }) => metadata.labels?.[TOPOLOGY_OWNED_LABEL] !== undefined);
}

export function allGenerated(cluster: KubeObject, live: Live): KubeObject[] {
  return GENERATED_KINDS.flatMap(({ kind }) => objectsOf(cluster, kind, live));
}
