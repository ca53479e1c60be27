// The result of `fleetwright plan`: what merging a change would do, as far as git alone can tell.

import type { Json } from "../lib/json.ts";
import type { RolloutSettings, Window } from "./fleet.ts";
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
  /** Some or all of it was merged earlier, and has not been applied yet. */
  includesMerged?: true;
  /** An `expedite` approval covers it, so it waits for no stage, window or turn. */
  expedited?: true;
}

/** A change that was merged earlier and has not been applied. The pull request leaves it as it is. */
export interface EarlierChange extends Change {
  /** Why it has not been applied. */
  reason: string;
  /** The commit of its rollout, if it is part of one. */
  revision?: string;
}

/** A merged change that the pull request takes back before it has been applied. */
export interface Cancellation {
  target: string;
  unit: string;
  what: "upgrade" | "creation" | "deletion" | "change";
  /** For an upgrade: the version that the cluster keeps. */
  staysAt?: string;
}

/** A cluster that has been moved to `version`, which the pull request would lower. */
export interface Pin {
  target: string;
  unit: string;
  version: string;
}

export interface Hold extends Obstacle {
  target: string;
  unit: string;
}

/** Its `object` is a unit. */
export interface Wait extends Obstacle {
  target: string;
  /** It waits only for clusters that come before it in this very rollout. */
  onlyForItsWave?: true;
}

/** The order in which the machines of one target's clusters would be replaced. */
export interface PlannedRollout extends Omit<RolloutSettings, "first"> {
  target: string;
  waves: readonly { clusters: readonly string[]; canary: boolean }[];
  stage?: number;
  /** The targets of earlier stages that have to finish first. */
  after: readonly string[];
  windows?: readonly Window[];
  /** When the next window opens, if none is open now. */
  opensAt?: string;
}

export interface OfflinePlan {
  changes: Change[];
  pools: (Omit<Pool, "claimable"> & { target: string; becomeClaimable: readonly string[] })[];
  held: Hold[];
  /** What would wait for a stage, a window or its turn, if it were merged now. */
  waiting: Wait[];
  rollouts: PlannedRollout[];
  /** These three are empty without the status branch. */
  cancelled: Cancellation[];
  mustPin: Pin[];
  alreadyMerged: EarlierChange[];
  /** The targets whose files cannot be read well enough to plan. */
  unplanned: string[];
  /** The objects that git drops, and that stay live because they are marked so. */
  kept: { target: string; object: string }[];
  /** What files alone cannot tell, and what happens to whole targets. */
  notes: string[];
  /** The status branch, if it was read. */
  status?: { ref: string; revision: string };
}
