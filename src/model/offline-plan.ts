// The result of `fleetwright plan`: what merging a change would do, as far as files alone can tell.

import type { Json } from "../lib/json.ts";
import type { GroupImpact, MachineCounts, Pool } from "./machines.ts";
import type { Obstacle } from "./status.ts";

export type Action = "create" | "update" | "delete";

/** What merging would do to one unit. */
export interface Change {
  target: string;
  unit: string;
  action: Action;
  machines: MachineCounts;
  /** The edits that add, replace or remove machines, then the new permissions. */
  reasons: readonly string[];
  /** What an operator may do that it could not before. */
  permissions: readonly string[];
  /** Set on a deletion if another unit is the next version of this one. */
  replacedBy?: string;
  groups: readonly GroupImpact[];
  /** Secret values are masked. */
  objects: { object: string; action: Action; fields?: readonly { path: string; from?: Json; to?: Json }[] }[];
}

export interface OfflinePlan {
  changes: Change[];
  pools: (Omit<Pool, "claimable"> & { target: string; becomeClaimable: readonly string[] })[];
  held: (Obstacle & { target: string })[];
  /** What would wait for a stage, a window or its turn, if it were merged now. */
  waiting: (Obstacle & { target: string })[];
  /** The targets whose files cannot be read well enough to plan. */
  unplanned: string[];
  /** The objects that git drops, and that stay live because they are marked so. */
  kept: { target: string; object: string }[];
  /** What files alone cannot tell, and what happens to whole targets. */
  notes: string[];
}
