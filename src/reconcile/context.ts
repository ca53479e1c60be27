// What goes into a pass, and what comes out of it.

import type { DesiredFleet } from "../desired/fleet.ts";
import type { Loader } from "../desired/load.ts";
import type { Clock } from "../lib/clock.ts";
import type { Log } from "../lib/log.ts";
import type { Backend, Changed } from "../model/backend.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import type { CommitInfo } from "../model/rollout.ts";
import type { TargetStatus } from "../model/status.ts";
import type { Stop, Write } from "../model/step.ts";
import { isStop } from "../model/step.ts";
import type { Unit } from "../model/unit.ts";
import type { Guard } from "../plan/guard.ts";
import type { PlanInput } from "../plan/input.ts";
import type { Plan } from "../plan/plan.ts";
import type { Redactor } from "../report/redact.ts";
import type { ChangeTracker } from "./change-tracker.ts";
import type { DriftBackoff } from "./drift-backoff.ts";
import type { Differ } from "./dry-run.ts";
import type { EarlierCommits, History, LoadCommit } from "./history.ts";
import type { WatchFilter } from "./watch-filter.ts";

/** What all targets of one command share. */
export interface Dependencies {
  loader: Loader;
  loadCommit: LoadCommit;
  earlierCommits: EarlierCommits;
  guards: readonly Guard[];
  redactor: Redactor;
  clock: Clock;
  log: Log;
  /** The repository's sub-folder that holds the fleet. */
  path: string;
  adopt: boolean;
  reportOnly: boolean;
}

/** Adds what one target keeps from pass to pass. */
export interface TargetDependencies extends Dependencies {
  backend: Backend;
  differ: Differ;
  history: History;
  driftBackoff: DriftBackoff;
  watchFilter: WatchFilter;
  tracker: ChangeTracker;
  /** Teaches the redactor the secrets of these units. It does the work once for each unit. */
  learnSecrets(units: readonly Unit[]): void;
}

/** The newest commit, or a working tree. */
export interface Head {
  /** Undefined for a working tree, which is never applied. */
  commit: string | undefined;
  /** Its subject, author and time. */
  info?: CommitInfo;
  desired: DesiredFleet;
  /** The settings to go by. If the commit's own are broken, these are the last that were not. */
  fleet: Fleet;
}

export interface Reports {
  /** The latest status of each target, including the retired ones. */
  statuses: readonly TargetStatus[];
  /** The targets whose status is on its way. */
  awaited: readonly string[];
}

export interface ReconcileRequest {
  head: Head;
  target: TargetConfig;
  /** With "all", the pass looks at every unit. Otherwise it looks at what has changed, as far as the back end can tell. */
  changed: Changed;
  /** List everything again, and trust nothing that was read earlier. */
  refresh: boolean;
  /** The target's last status, or "unreadable" if the status branch could not be read. */
  published: TargetStatus | "unreadable" | undefined;
  /** The names of all targets of the fleet, including those that another installation runs. */
  siblings: readonly string[];
  /** What is known about all targets, to find a server or an endpoint that another one still has. */
  reports(): Reports;
  /** The name of another target that has the same address. */
  twin: string | undefined;
  /** Why the commit may not reach this target yet, if an earlier stage is not done. */
  stageWait: string | undefined;
  /** When that wait ends by itself. */
  stageWaitEnds?: Date | undefined;
  /** For a workload cluster: it has never been ready, so it is no surprise if it does not answer. */
  isBeingBuilt?: boolean;
  /** Write nothing, as with `--report-only`. */
  isSurvey?: boolean;
  /** Once this returns true, no further write is started. */
  superseded?(): boolean;
  /** Asked before the first write to a target that has no inventory. */
  confirm?: ((plan: Plan) => Promise<boolean>) | undefined;
  onProgress?(done: number, total: number): void;
  signal: AbortSignal;
}

export interface Outcome {
  /** How things stand at the end of the pass. */
  input: PlanInput;
  /** What is left to do. */
  plan: Plan;
  written: readonly Write[];
  /** The units that differed because of git when the pass began. */
  changedInGit: ReadonlySet<string>;
  /** By each unit that was written: the clusters whose machines that replaces. */
  started: ReadonlyMap<string, readonly string[]>;
  /** Says whom the target belongs to, if that is someone else. Nothing was written then. */
  foreignOwner: string | undefined;
  /** The parts of the stored inventory that this pass found missing. */
  missingParts: readonly string[];
  /** By written object, what the target warned of. */
  warnings: ReadonlyMap<string, readonly string[]>;
  /** Only for a working tree: the writes of `plan` that would wait for a window or for their turn. */
  delayed: readonly Stop[];
  /** Some writes were left for the next pass, because a newer commit came or the objects keep changing. */
  unfinished: boolean;
}

export interface Result {
  /** Every log line of the pass carries this as `pass`. */
  passId: string;
  /** Already redacted. */
  status: TargetStatus;
  /** Undefined if the target could not be used. */
  outcome?: Outcome;
}

/** Whether some stop may end without any change that we watch. */
export function isPolled(outcome: Outcome | undefined): boolean {
  return outcome?.plan.steps.some((step) => isStop(step) && step.isPolled) ?? false;
}

/** A pass has enough rounds for the chain of a teardown: the root, its members, what those need, and their namespace. */
export const MOST_ROUNDS = 8;
