// The status of a target, as stored in `targets/<name>/status.json`. schemas/status.json describes it for users.

import type { JsonObject } from "../lib/json.ts";
import type { Approval } from "./approvals.ts";
import type { Severity } from "./finding.ts";
import { namesOf, type TargetConfig } from "./fleet.ts";
import type { Identity } from "./identity.ts";
import type { Pool } from "./machines.ts";
import type { CommitInfo, Rollout } from "./rollout.ts";
import type { ConditionStatus, GroupStatus } from "./running.ts";
import type { FieldChange } from "./step.ts";
import type { Health, HealthState } from "./unit.ts";

export const STATUS_FORMAT = 1;

export type TargetState =
  "synced" | "drifted" | "held" | "blocked" | "invalid" | "failed" | "waiting" | "suspended" | "unreachable";

export interface UnitStatus extends Health {
  name: string;
  provider: string;
  /** Kept for clusters and servers, so that we notice when one vanishes, even if the inventory is lost with it. */
  uid?: string;
  category?: "cluster" | "server" | "operator";
  /** When its health last changed. A plain object has this only while it is not ready. */
  since?: string;
  /** Why git's version of it is not live. A cluster's `health` says nothing about this. */
  applying?: Applying;
  /** Why it is left alone for a hot-fix, if a worse health than `suspended` is shown. */
  suspended?: string;
  /** While its health is unknown: what it was, and since when. */
  lastSeen?: { health: HealthState; since: string };
  /** The last commit that changed it. A plain object that has not changed since the first sync has none. */
  change?: CommitInfo;
  /** Read it through `appliedFrom()`. */
  appliedFrom?: string | null;
  /** A digest of the generations that its objects had when it was last ready. The same digest means no change since. */
  readyWith?: ReadyWith;
  /** Only for a cluster: where the newest commit names it. */
  source?: SourceLine;
  /** Only for a cluster. `running` is sorted, and empty until the cluster runs. `wanted` is absent once git drops it. */
  version?: { running: readonly string[]; wanted?: string };
  machines?: { ready: number; wanted: number };
  groups?: readonly GroupStatus[];
  /** The live condition that explains why a cluster is not ready. */
  condition?: ConditionStatus;
}

export interface SourceLine {
  /** From the fleet's folder. */
  file: string;
  line: number;
}

export interface Applying {
  /** `pending` is a change that is only reported, because the target is suspended or the run only reports. */
  state: "failed" | "blocked" | "held" | "waiting" | "pending";
  reason: string;
}

export interface ReadyWith {
  digest: string;
  /** Set if the digest changed while the unit stayed ready. Its controller may not have begun to act by then. */
  changedAt?: string;
  /** It has lost readiness with no change under way, and has not been ready since. */
  lost?: true;
}

export interface Drift {
  object: string;
  /** The unit that the object belongs to, if that has another name. */
  unit?: string;
  /** Empty if the object was deleted. */
  fields: readonly FieldChange[];
  by: string;
  at: string;
  corrected: boolean;
  /** How often it has been corrected, if more than once. */
  times?: number;
}

export interface Obstacle {
  object: string;
  /** The unit that the object belongs to, if that has another name. */
  unit?: string;
  reason: string;
  approval?: string;
  /** The approval with which a waiting change would go at once. */
  expedite?: string;
  final?: true;
  until?: string;
}

export interface PublicFinding {
  severity: Severity;
  rule: string;
  file: string;
  line: number;
  column: number;
  message: string;
  fix: string;
  related: readonly { file: string; line: number; column: number }[];
  /** Only with a base revision. */
  new?: boolean;
}

export interface TargetStatus {
  formatVersion: typeof STATUS_FORMAT;
  fleet: string;
  target: string;
  /** The repository's sub-folder that the fleet lives in; empty for its root. */
  path: string;
  revision: string;
  /** The first line of its message. */
  subject?: string;
  /** Its author's name, and when it was committed. */
  author?: string;
  committedAt?: string;
  appliedRevision: string | null;
  /** The commit that most units were last applied from, if that is not `revision`. Read it through `appliedFrom()`. */
  appliedFrom?: string | null;
  /** The commit that the inventory still names, if those since have not touched the target and so got no pass. */
  inventoryRevision?: string;
  state: TargetState;
  /** What the state means, and what to do next. */
  message: string;
  /** The target is no longer in `fleetwright.yaml`. */
  retired?: true;
  /** For a workload cluster: the target that it is reached through. */
  parent?: string;
  /** The workload cluster is still being built, and has never been reached. */
  awaitsCluster?: true;
  /** For a workload cluster whose add-ons must soak: since when all of them have been ready and unchanged. */
  settledAt?: string;
  /** The approvals in git that have nothing left to release. */
  spentApprovals?: readonly Approval[];
  units: readonly UnitStatus[];
  /** On a target with a stage or a rollout: the units that have been changed and have not been ready since. */
  settling?: readonly string[];
  /** The open rollouts and the latest that have ended, the newest first. */
  rollouts?: readonly Rollout[];
  pools?: readonly Omit<Pool, "claimable">[];
  drift: readonly Drift[];
  held: readonly Obstacle[];
  failed: readonly Obstacle[];
  waiting: readonly Obstacle[];
  /** Changes in git that were not applied because the target is only reported on. */
  pending: readonly { object: string; action: "create" | "update" | "delete" }[];
  findings: readonly PublicFinding[];
  /** What the target said when each object was last written. */
  warnings?: readonly { object: string; message: string }[];
  /** Clusters and servers that existed, that git no longer has, and whose deletion nobody has approved. */
  remembered?: readonly { name: string; uid: string }[];
  /** By object, the identities that it has or last had on this target. Other targets must not reuse them. */
  identities?: Readonly<Record<string, readonly Identity[]>>;
  /** The inventory of a back end that cannot store it. See `Backend.carried`. */
  inventory?: JsonObject;
}

/** It has failed where it runs, or the target has refused its change. */
export function hasFailed({ health, applying }: UnitStatus): boolean {
  return health === "failed" || applying?.state === "failed";
}

/** Whether more time could still bring a target to readiness. */
export function isUnderWay({ state, units }: TargetStatus): boolean {
  if (units.some(hasFailed)) return false;
  if (state === "waiting") return true;
  return state === "synced" && units.some(({ health }) => health === "progressing" || health === "degraded");
}

/** The commit that a unit was last applied from. Null if it has never been applied. */
export function appliedFrom(status: TargetStatus, unit: UnitStatus): string | null {
  if (unit.appliedFrom !== undefined) return unit.appliedFrom;
  return status.appliedFrom === undefined ? status.revision : status.appliedFrom;
}

/** A renamed target has a status under each name that it has had. All but the latest are marked as retired. */
export function latestStatus(
  target: TargetConfig,
  statuses: ReadonlyMap<string, TargetStatus>,
): TargetStatus | undefined {
  const found = namesOf(target).flatMap((name) => statuses.get(name) ?? []);
  return found.find(({ retired }) => !retired) ?? found[0];
}

/** In these states, the target explains more about a unit than the unit does. */
export const TELLING_STATES = ["unreachable", "invalid", "suspended", "retired"];
