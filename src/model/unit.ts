import type { KubeObject } from "./object.ts";

/** An object that a target should hold. */
export interface Member {
  id: string;
  object: KubeObject;
  /** The file that it comes from. */
  file: string;
}

/** What a person thinks of as one thing: a cluster with its templates, a server, or a plain object. */
export interface Unit {
  /** The id of its root. */
  name: string;
  provider: string;
  /** The root first. */
  members: readonly [Member, ...Member[]];
}

export type HealthState =
  "ready" | "progressing" | "degraded" | "failed" | "blocked" | "suspended" | "deleting" | "unmanaged" | "unknown";

export interface Health {
  health: HealthState;
  message: string;
}

export const READY: Health = { health: "ready", message: "" };

export function progressing(message: string): Health {
  return { health: "progressing", message };
}
