// Workload clusters: the clusters that a target builds, and that become targets of their own.

import type { LabelSelector } from "../lib/kube/selector.ts";

/** One item of a target's `addons`. */
export interface Addons {
  paths: readonly string[];
  selector?: LabelSelector;
}

/** What git says about a cluster, for its add-ons to use. */
export interface ClusterFacts {
  version?: string | undefined;
  /** The host of its API, without a port. */
  endpoint?: string | undefined;
  podCidr?: string | undefined;
  serviceCidr?: string | undefined;
}

export type KubeconfigSecret = {
  id: string;
  /** The first of these that it has holds the kubeconfig. */
  keys: string[];
};

/** A cluster's unit, and its root. */
export interface ClusterRef {
  unit: string;
  root: string;
  apiVersion: string;
}

/** Whether a workload cluster can be reached now. `reason` is a sentence. */
export type Access =
  /** When `key` changes, so have the credentials. */
  { state: "found"; key: string } | { state: "missing"; reason: string } | { state: "refused"; reason: string };
