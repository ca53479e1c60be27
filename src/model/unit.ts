// Units: the groups of objects that are applied, held and reported together, and their health.

import type { JsonObject } from "../lib/json.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { Live } from "./backend.ts";
import type { Encryption } from "./encryption.ts";
import type { Origin } from "./entry-point.ts";
import type { MachineGroup } from "./machines.ts";

/** An object that a target should hold. */
export interface Member {
  id: string;
  object: KubeObject;
  /** The file that it comes from. */
  file: string;
  /** JSON Pointers to the values that are encrypted in git. */
  encryptedFields?: readonly string[];
  /** Why it cannot be decrypted. Such an object is neither compared nor applied. */
  decryptError?: string;
  /** Set if an entry point has reached it. */
  origin?: Origin | undefined;
  /** Its name is only a guess until `renderAgainst` has seen the target. */
  hasGuessedName?: boolean;
}

/** What a person thinks of as one thing: a cluster with its templates, a server, or a plain object. */
export interface Unit {
  /** Usually the id of its root. A rendered unit may use the id of the manifest that it is rendered from. */
  name: string;
  provider: string;
  /** The first member is the root. */
  members: readonly [Member, ...Member[]];
  /** If its members are rendered, the ids of the manifests that they are rendered from. */
  sources?: readonly string[];
  /** Those manifests, and the members that are manifests too. The loader sets this wherever there are `sources`. */
  asWritten?: readonly Member[];
  /** Says why the unit must not be applied to this target, although its files are valid. */
  blockedBy?(live: Live): string | undefined;
  /** Its controller has left the live root in a state that only creating it anew can end. Nothing is lost by that. */
  isStranded?(live: Live): boolean;
  /** The ids of other objects that must be observed for it. */
  reads?: readonly string[];
  /** Its provider's own settings for it, which no member carries. The inventory keeps them for its teardown. */
  policy?: JsonObject;
  /** The names of units that it is a later version of. */
  succeeds?: readonly string[];
  /** What it was formed from, for its provider alone to read. */
  subject?: unknown;
  /** The encryption of the documents that it comes from. */
  encryption?: readonly Encryption[];
  /** Set if an entry point has reached it. A rendered member has the origin of what it is rendered from. */
  originOf?(id: string): Origin | undefined;
  /** Parts of its secret fields that a controller may quote on their own. */
  secrets?: readonly string[];
  machines?(): readonly MachineGroup[];
  /**
   * Renders the members again, for a unit whose members depend on what is live.
   * It must return the very same objects as long as the result is unchanged, because diffs are cached by identity.
   */
  renderAgainst?(live: Live): Unit["members"];
}

export type HealthState =
  "ready" | "progressing" | "degraded" | "failed" | "blocked" | "suspended" | "deleting" | "unmanaged" | "unknown";

export interface Health {
  health: HealthState;
  message: string;
  details?: Record<string, string>;
  /** When it may change although no object does. This is not part of a status. */
  until?: Date;
}

export const READY: Health = { health: "ready", message: "" };

export function progressing(message: string): Health {
  return { health: "progressing", message };
}

export function rootOf({ members }: Unit): string {
  return members[0].id;
}

export function isAiling({ health }: Pick<Health, "health">): boolean {
  return health === "failed" || health === "degraded";
}
