// The settings of a fleet and of its targets, as read from `fleetwright.yaml`.

import type { JsonObject } from "../lib/json.ts";
import type { Approval } from "./approvals.ts";

export const CONFIG_FILE = "fleetwright.yaml";

/** Holds a folder for each target, with a file for each API group. */
export const PULLED_SCHEMAS = ".fleetwright/schemas/";

/** How we tell that a live object is ours: the inventory lists it, or it carries `ownerLabels`. */
export type Ownership = "inventory" | "labels";

export interface TargetConfig {
  name: string;
  /** Files, folders or globs; undefined means the whole repository. */
  paths?: readonly string[];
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
  rollout?: { maxConcurrent?: number; first?: readonly string[] };
  /** When machines may be replaced or deleted. Without windows, that is at any time. */
  windows?: readonly Window[];
  /** Each provider's own settings, checked by its schema. */
  providers: Readonly<Record<string, JsonObject>>;
  /** False for the target that stands in when `fleetwright.yaml` lists none. */
  declared: boolean;
}

export interface Window {
  start: string;
  duration: string;
  timeZone?: string;
}

/** `fleetwright.yaml`, checked and with its defaults filled in. */
export interface Fleet {
  name: string;
  exclude: readonly string[];
  targets: readonly TargetConfig[];
  ignore: readonly { objects: string; fields: readonly string[] }[];
  deletion: { limit: number; protect: readonly string[] };
  approvals: readonly Approval[];
  rules: Readonly<Record<string, "off" | "warning" | "error">>;
}

/** The labels that mark an object as ours, on a back end whose ownership is `labels`. */
export function ownerLabels({ fleet, name }: TargetConfig): Record<string, string> {
  return { "fleetwright.dev/fleet": fleet, "fleetwright.dev/target": name };
}

/** The targets that a commit must reach before it reaches this one. */
export function earlierStages(targets: readonly TargetConfig[], { stage }: TargetConfig): TargetConfig[] {
  if (stage === undefined) return [];
  return targets.filter((other) => other.stage !== undefined && other.stage < stage);
}
