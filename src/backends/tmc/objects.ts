// How Tanzu Mission Control's clusters look as objects: the `tanzu` provider renders them, and the `tmc` target holds them.
// Node pools, variables and overrides are maps by name there, since their order means nothing.

import type { Json, Path } from "../../lib/json.ts";
import { objectAt, valueAt } from "../../lib/json.ts";
import { findFields } from "../../lib/json-pointer.ts";

export const TMC_VERSION = "tmc.fleetwright.dev/v1alpha1";
export const TMC_CLUSTER = "Cluster.tmc.fleetwright.dev";
/** Read only. Its `spec` is that of a Cluster API ClusterClass. */
export const TMC_CLASS = "ClusterClass.tmc.fleetwright.dev";

export const POOLS = ["spec", "topology", "nodePools"];

export type Scope = { managementClusterName: string; provisionerName: string };

/** The `status` of a cluster. */
export type TmcStatus = {
  phase: string;
  conditions: { type: string; status: string; message: string; lastTransitionTime: string }[];
  /** What the cluster's agent reports; absent until it has. */
  agent?: { phase: string; health: string };
  kubeconfig?: { status: string; message: string };
  pools: Record<string, { phase: string; message: string }>;
  /** Read at once after a write, so it may still describe what was there before. */
  early: boolean;
};

export function namespaceFor({ managementClusterName, provisionerName }: Scope): string {
  return `${managementClusterName}.${provisionerName}`;
}

/** A provisioner's name has no dot. */
export function scopeOf(namespace = ""): Scope {
  const dot = namespace.lastIndexOf(".");
  return { managementClusterName: namespace.slice(0, dot), provisionerName: namespace.slice(dot + 1) };
}

/** Mission Control answers with an empty value for some that it was given, and never returns. */
function isWithheld(live: Json | undefined, desired: Json | undefined): boolean {
  const isEmpty = (value: Json | undefined) =>
    value === null || value === "" || (Array.isArray(value) && value.length === 0);
  return isEmpty(live) && desired !== undefined && !isEmpty(desired);
}

/** Where the cluster's variables and overrides are withheld. */
export function withheldPaths(live: Json, desired: Json): Path[] {
  function descend(path: Path): Path[] {
    const value = valueAt(desired, ...path);
    if (isWithheld(valueAt(live, ...path), value)) return [path];
    const keys = Array.isArray(value) ? [...value.keys()] : Object.keys(objectAt(value));
    return keys.flatMap((key) => descend([...path, key]));
  }
  const places = ["variables", "controlPlane/overrides", "nodePools/*/overrides"];
  return findFields(
    desired,
    places.map((place) => `/spec/topology/${place}`),
  ).flatMap(descend);
}
