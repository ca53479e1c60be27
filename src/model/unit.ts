import type { JsonObject } from "../lib/json.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { Live } from "./backend.ts";
import type { Encryption } from "./encryption.ts";
import type { MachineGroup } from "./machines.ts";

/** An object that a target should hold. */
export interface Member {
  id: string;
  object: KubeObject;
  /** The file that it comes from. */
  file: string;
  /** Where it has values that are encrypted in git. */
  encryptedFields?: readonly string[];
  /** Why it cannot be decrypted, and so must not be compared or applied. */
  decryptError?: string;
}

/** What a person thinks of as one thing: a cluster with its templates, a server, or a plain object. */
export interface Unit {
  /** The id of its root; or, where that is only rendered from, of its source. */
  name: string;
  provider: string;
  /** The root first. */
  members: readonly [Member, ...Member[]];
  /** If its members are rendered, the ids of the manifests that they are rendered from. */
  sources?: readonly string[];
  /** Why it is valid, and still must not be applied. */
  blockedBy?(live: Live): string | undefined;
  /** The ids of other objects that must be observed for it. */
  reads?: readonly string[];
  /** Its provider's own settings for it, which no member carries. The inventory keeps them for its teardown. */
  policy?: JsonObject;
  /** The names of units that it is a later version of. */
  succeeds?: readonly string[];
  /** What it was formed from, for its provider alone to read. */
  subject?: unknown;
  /** Of the documents that it comes from. */
  encryption?: readonly Encryption[];
  /** Parts of its secret fields that a controller may quote on their own. */
  secrets?: readonly string[];
  machines?(): readonly MachineGroup[];
  /** The members for what is live, where their names depend on that. The same objects, while that is unchanged. */
  renderAgainst?(live: Live): Unit["members"];
}

export type HealthState =
  "ready" | "progressing" | "degraded" | "failed" | "blocked" | "suspended" | "deleting" | "unmanaged" | "unknown";

export interface Health {
  health: HealthState;
  message: string;
  details?: Record<string, string>;
}

export const READY: Health = { health: "ready", message: "" };

export function progressing(message: string): Health {
  return { health: "progressing", message };
}

export function rootOf({ members }: Unit): string {
  return members[0].id;
}
