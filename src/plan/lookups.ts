// What the planner may ask about git's history, about the target and about other targets. The caller does the I/O.

import type { ApiError } from "../lib/errors.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { ListScope } from "../model/backend.ts";
import type { Origin } from "../model/entry-point.ts";
import type { Finding } from "../model/finding.ts";
import type { Fleet } from "../model/fleet.ts";
import type { Identity } from "../model/identity.ts";
import type { Entry } from "../model/inventory.ts";
import type { Update } from "../model/step.ts";
import type { Unit } from "../model/unit.ts";

export interface Lookups {
  baseline(unit: Unit, commit: string): Promise<Baseline>;
  /** An object as git had it at a commit. Undefined if that commit does not have it. */
  objectAt(id: string, commit: string): Promise<KubeObject | "lost" | undefined>;
  /** Undefined if the commit is lost, or its settings have errors. */
  settingsAt(commit: string): Promise<Fleet | undefined>;
  /** What git's history says about an object that is in the inventory and no longer desired. */
  removed(entry: Entry): Promise<RemovedObject>;
  /** Whether git had dropped an object by the commit that added this glob approval. False if that is unknown. */
  wasRemovedByThen(id: string, glob: string): Promise<boolean>;
  /** Runs the rules on a change, from the live objects to what these updates would make of them. */
  errorsAgainstLive(unit: Unit, updates: readonly Update[]): readonly ChangeError[];

  /** Everything that the target has in a Namespace or of a CRD, whether it is ours or not. */
  contents(container: KubeObject): Promise<readonly KubeObject[] | ApiError>;
  /** The target's objects of any kind, whether they are ours or not. Each list is read once for each plan. */
  list(kind: string, scope?: ListScope): Promise<readonly KubeObject[] | ApiError>;

  /** The objects that a status reports with this identity, and that git no longer gives it to. */
  reportedHolders(identity: Identity): Promise<readonly ReportedHolder[]>;
}

/** A unit as it was at a commit that it was applied from. */
export interface Baseline {
  /** Undefined if that commit is lost, or lacks the unit. */
  unit: Unit | undefined;
  /** The errors that the change since that commit causes in this unit. */
  errors: readonly ChangeError[];
}

/** An error of a rule on a change that is not waived, with the line that would waive it, if one can help. */
export type ChangeError = Finding & { waiver: string };

export interface RemovedObject {
  /**
   * The object at the commit that it was applied from. Otherwise:
   * - undefined: that commit does not have the object.
   * - "lost": that commit cannot be read.
   * - "assumed": history cannot show the object, and we take it that git had it.
   */
  before: KubeObject | "lost" | "assumed" | undefined;
  /** A file that this target does not read, and that has the object or may have it. */
  stillIn: string | undefined;
  /** It stays live: git has it as one that is never applied, or its entry point does not prune. */
  isKept?: boolean;
  /** Why its absence may be a side effect of how entry points are followed. */
  doubt?: string | undefined;
  /** Where it came from, with the settings that its entry point has now. */
  origin?: Origin | undefined;
}

/** By id, for every object that is in the inventory and no longer desired. */
export type RemovalHistory = ReadonlyMap<string, RemovedObject>;

export interface ReportedHolder {
  target: string;
  id: string;
  /**
   * - "unreported": that target has not said yet what it has. `id` is empty then.
   * - "leaving": that target is deleting or changing the object, or has yet to see the commit.
   * - "held": that target reports why the object stays.
   * - "vanished": the object is gone, and nobody approved that. Its machines may still run.
   * - "unmanaged": no target looks after the object any more.
   */
  state: "unreported" | "leaving" | "held" | "vanished" | "unmanaged";
  /** The line that approves its deletion, if that would help. */
  approval?: string | undefined;
}
