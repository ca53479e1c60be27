// Defines how a Mission Control cluster looks as an object, for the `tanzu` provider and the `tmc` back end.

import { type Json, objectAt, type Path, valueAt } from "../../lib/json.ts";
import { findFields } from "../../lib/json-pointer.ts";

export const TMC_VERSION = "tmc.fleetwright.dev/v1alpha1";
/** In these objects, node pools, variables and overrides are maps by name, because their order has no effect. */
export const TMC_CLUSTER = "Cluster.tmc.fleetwright.dev";
/** We only read this kind. Its `spec` is that of a Cluster API ClusterClass. */
export const TMC_CLASS = "ClusterClass.tmc.fleetwright.dev";

/** The path of a cluster's node pools. */
export const POOLS = ["spec", "topology", "nodePools"];

/** Mission Control may withhold the values under these fields. */
const WITHHOLDABLE_FIELDS = [
  "/spec/topology/variables",
  "/spec/topology/controlPlane/overrides",
  "/spec/topology/nodePools/*/overrides",
];

/** Where a cluster lives in Mission Control. */
export type Scope = { managementClusterName: string; provisionerName: string };

/** The `status` of a cluster. */
export type TmcStatus = {
  phase: string;
  conditions: { type: string; status: string; message: string; lastTransitionTime: string }[];
  /** This is what the cluster's agent reports. It is absent until the agent has reported. */
  agent?: { phase: string; health: string };
  kubeconfig?: { status: string; message: string };
  pools: Record<string, { phase: string; message: string }>;
  /** The status was read right after a write, so it may still describe the cluster as it was before. */
  early: boolean;
};

/** Returns the `metadata.namespace` that stands for a scope: `<management cluster>.<provisioner>`. */
export function namespaceFor({ managementClusterName, provisionerName }: Scope): string {
  return `${managementClusterName}.${provisionerName}`;
}

/** Reverses `namespaceFor`. It splits at the last dot, because the name of a provisioner has none. */
export function scopeOf(namespace = ""): Scope {
  const dot = namespace.lastIndexOf(".");
  return { managementClusterName: namespace.slice(0, dot), provisionerName: namespace.slice(dot + 1) };
}

/**
 * Returns the paths of the cluster's withheld variables and overrides.
 * Mission Control accepts such a value, but always returns an empty value in its place.
 */
export function withheldPaths(live: Json, desired: Json): Path[] {
  function withheldUnder(path: Path): Path[] {
    const value = valueAt(desired, ...path);
    if (isWithheld(valueAt(live, ...path), value)) return [path];
    const keys = Array.isArray(value) ? [...value.keys()] : Object.keys(objectAt(value));
    return keys.flatMap((key) => withheldUnder([...path, key]));
  }
  return findFields(desired, WITHHOLDABLE_FIELDS).flatMap(withheldUnder);
}

function isWithheld(live: Json | undefined, desired: Json | undefined): boolean {
  return isEmpty(live) && desired !== undefined && !isEmpty(desired);
}

function isEmpty(value: Json | undefined): boolean {
  return value === null || value === "" || (Array.isArray(value) && value.length === 0);
}
