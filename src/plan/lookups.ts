// What the planner may ask about git's history and about the target. The caller does the I/O.

import type { ApiError } from "../lib/errors.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import type { Finding } from "../model/finding.ts";
import type { Entry } from "../model/inventory.ts";
import type { Unit } from "../model/unit.ts";

export interface Lookups {
  baseline(unit: Unit, commit: string): Promise<Baseline>;
  /** What git's history says about an object that is in the inventory and no longer desired. */
  removed(entry: Entry): Promise<RemovedObject>;
  /** Everything that the target has in a Namespace or of a CRD, whether it is ours or not. */
  contents(container: KubeObject): Promise<readonly KubeObject[] | ApiError>;
}

/** A unit as it was at a commit that it was applied from. */
export interface Baseline {
  /** Undefined if that commit is lost, or lacks the unit. */
  unit: Unit | undefined;
  /** The errors that the change since that commit causes in this unit. Waived errors are left out. */
  errors: readonly (Finding & { waiver: string })[];
}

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
  /** Git still has the object, but only for reference. */
  isReference?: boolean;
}

/** By id, for every object that is in the inventory and no longer desired. */
export type RemovalHistory = ReadonlyMap<string, RemovedObject>;
