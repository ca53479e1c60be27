import type { JsonObject } from "../lib/json.ts";
import type { Approval } from "./approvals.ts";

export const CONFIG_FILE = "fleetwright.yaml";

/** Holds a folder for each target, with a file for each API group. */
export const PULLED_SCHEMAS = ".fleetwright/schemas/";

export interface TargetConfig {
  name: string;
  /** Files, folders or globs; undefined means the whole repository. */
  paths?: readonly string[];
  context?: string;
  backend: "kubernetes" | "tmc";
  /** The name of its fleet. */
  fleet: string;
  namespace: string;
  drift: "correct" | "report";
  /** A reason. While present, the target is only reported on. */
  suspend?: string;
  /** A commit reaches it once the targets of lower stages are ready. Without one, it neither waits nor is waited for. */
  stage?: number;
  rollout?: { maxConcurrent?: number; first?: readonly string[] };
  /** When machines may be replaced or deleted; without any, always. */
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

/** On a back end that keeps no inventory, these labels say whose an object is. */
export function ownerLabels({ fleet, name }: TargetConfig): Record<string, string> {
  return { "fleetwright.dev/fleet": fleet, "fleetwright.dev/target": name };
}

export function earlierStages({ targets }: Pick<Fleet, "targets">, { stage }: TargetConfig): TargetConfig[] {
  return targets.filter((other) => stage !== undefined && other.stage !== undefined && other.stage < stage);
}
