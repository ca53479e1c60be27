// The settings of a fleet and of its targets, as read from `fleetwright.yaml`.

import type { JsonObject } from "../lib/json.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { Approval } from "./approvals.ts";
import type { Addons, ClusterRef, KubeconfigSecret } from "./workload.ts";

export const CONFIG_FILE = "fleetwright.yaml";

/** Holds a folder for each target, with a file for each API group. */
export const PULLED_SCHEMAS = ".fleetwright/schemas/";

/** How we tell that a live object is ours: the inventory lists it, or it carries `ownerLabels`. */
export type Ownership = "inventory" | "labels";

export interface TargetConfig {
  name: string;
  /** What it was called before. Its inventory, its history and its status carry over from those names. */
  formerNames: readonly string[];
  /** Files, folders or globs. Without these and without `follow`, the target has the whole repository. */
  paths?: readonly string[];
  /** Files or folders with entry points. The target holds what those reach. */
  follow?: readonly string[];
  /** With `follow`: the target holds what the entry points send to the cluster of this name, and not to their own. */
  destination?: string;
  /** No settings name this target, and nothing is applied to it. It is a cluster that an entry point sends objects to. */
  isCheckedOnly?: boolean;
  /** What goes into the clusters that it builds. */
  addons?: readonly Addons[];
  /** Set for a workload cluster. No settings name it: it comes and goes with its add-ons or entry points. */
  parent?: Parent;
  context?: string;
  /** The name of a back end. */
  backend: string;
  /** Declared by the back end that is configured, even if `--directory` stands in for it. */
  ownership: Ownership;
  /** The name of its fleet. */
  fleet: string;
  namespace: string;
  drift: "correct" | "report";
  /** Why the target is suspended. While this is set, the target is reported on and never written to. */
  suspend?: string;
  /**
   * A commit reaches the target once the targets of lower stages are ready.
   * A target without a stage does not wait, and no target waits for it.
   */
  stage?: number;
  rollout?: RolloutSettings;
  /** When machines may be replaced or deleted. Without windows, that is at any time. */
  windows?: readonly Window[];
  /** Each provider's own settings, checked by its schema. */
  providers: Readonly<Record<string, JsonObject>>;
  /** False for the target that stands in when `fleetwright.yaml` lists none. */
  declared: boolean;
}

/** The target through which a workload cluster is reached. */
export interface Parent {
  target: string;
  /** Set if that target builds the cluster. Its provider then knows where the kubeconfig is. */
  cluster?: ClusterRef;
  /** Set if an entry point names the kubeconfig. */
  secret?: KubeconfigSecret;
  rollout?: RolloutSettings | undefined;
  /** The add-ons use a value that can change with the cluster, so they must not get ahead of it. */
  readsCluster?: boolean;
  /** The cluster gets nothing. It is a target only while something from earlier is left on it. */
  getsNothing?: boolean;
}

export interface RolloutSettings {
  maxConcurrent?: number;
  /** Globs of the canaries. */
  first?: readonly string[];
  /** How long the canaries must stay ready before the others start. */
  soak?: string;
  /** How long a cluster may be under way before it counts as failed. */
  deadline?: string;
}

export interface Window {
  start: string;
  duration: string;
  timeZone?: string;
}

/** `fleetwright.yaml`, checked and with its defaults filled in. */
export interface Fleet {
  name: string;
  formerNames: readonly string[];
  exclude: readonly string[];
  /** Files, folders or globs with alternatives. Each is checked on its own, and none is applied. */
  catalog: readonly string[];
  /** The URLs by which entry points name this repository. If it is empty, their paths decide. */
  repository: readonly string[];
  /** The branch by which entry points name what we read. */
  branch?: string | undefined;
  targets: readonly TargetConfig[];
  ignore: readonly { objects: string; fields: readonly string[] }[];
  deletion: { limit: number; protect: readonly string[] };
  approvals: readonly Approval[];
  rules: Readonly<Record<string, "off" | "warning" | "error">>;
}

const FLEET_LABEL = "fleetwright.dev/fleet";
const TARGET_LABEL = "fleetwright.dev/target";

/** The names under which an inventory or an object is recorded. */
export interface Owner {
  fleet: string;
  target: string;
}

/** The labels that mark an object as ours, on a back end whose ownership is `labels`. */
export function ownerLabels({ fleet, name }: TargetConfig): Record<string, string> {
  return { [FLEET_LABEL]: fleet, [TARGET_LABEL]: name };
}

/** The names in an object's `ownerLabels`. `missing` gives the name for a label that it lacks. */
export function ownerIn({ metadata }: KubeObject, missing: Owner): Owner {
  return {
    fleet: metadata.labels?.[FLEET_LABEL] ?? missing.fleet,
    target: metadata.labels?.[TARGET_LABEL] ?? missing.target,
  };
}

/** Whether the name is that of the target, or one that a workload cluster of it could have. */
export function mayName({ name, addons, follow }: TargetConfig, given: string): boolean {
  return given === name || ((addons ?? follow) !== undefined && given.startsWith(`${name}.`));
}

/** The targets that a commit must reach before it reaches this one. */
export function earlierStages(targets: readonly TargetConfig[], { stage }: TargetConfig): TargetConfig[] {
  if (stage === undefined) return [];
  return targets.filter((other) => other.stage !== undefined && other.stage < stage);
}

/** Whether an inventory or an object that is recorded under these names belongs to the target. */
export function isOwner(fleet: Fleet, target: TargetConfig, recorded: Owner): boolean {
  return namesOf(fleet).includes(recorded.fleet) && namesOf(target).includes(recorded.target);
}

/** The name, followed by the former names. */
export function namesOf({ name, formerNames }: Fleet | TargetConfig): string[] {
  return [name, ...formerNames];
}

/** The value that a map has for a target, under its name or else under a former one. */
export function underAnyName<Value>(target: TargetConfig, get: (name: string) => Value | undefined): Value | undefined {
  return namesOf(target)
    .map((name) => get(name))
    .find((value) => value !== undefined);
}
