// Turns the outcome of a pass into the target's status: its state, what stands in the way, and its drift.

import { compareText } from "../lib/collections.ts";
import { shorten } from "../lib/text.ts";
import { formatTime } from "../lib/time.ts";
import type { Backend } from "../model/backend.ts";
import type { CommitInfo, Rollout } from "../model/rollout.ts";
import { type Obstacle, STATUS_FORMAT, type TargetState, type TargetStatus, type UnitStatus } from "../model/status.ts";
import { changesNothing, comesFromGit, isApply, isStop, isWrite, type Stop } from "../model/step.ts";
import { leftoverHolds } from "../plan/leftovers.ts";
import { isCanary } from "../plan/workload-turns.ts";
import { publicFinding } from "../report/findings-json.ts";
import type { Outcome } from "./context.ts";
import { driftLog } from "./drift-log.ts";
import { nextMemory, unchangedMemory } from "./memory.ts";
import { nextRollouts } from "./rollouts.ts";
import { spentApprovals } from "./spent-approvals.ts";
import { stateOf } from "./state-message.ts";
import { findUnit } from "./unit-list.ts";
import type { UnitStatusContext } from "./unit-status.ts";
import { asUnseen, unitStatuses } from "./unit-status.ts";

export interface StatusContext extends Omit<UnitStatusContext, "tracker"> {
  fleet: string;
  target: string;
  path: string;
  parent?: string | undefined;
  commit: CommitInfo;
  pools: NonNullable<TargetStatus["pools"]>;
  /** The reason, while the target is suspended. */
  suspend: string | undefined;
  /** Undefined while the target is not open. */
  backend(): Backend | undefined;
}

const WARNINGS_KEPT = 50;
const LONGEST_WARNING = 500;

/** A target that could not be looked at keeps what was last known of it. */
export function statusWithoutPass(context: StatusContext, state: TargetState, message: string): TargetStatus {
  const units = (context.previous?.units ?? []).map((unit) => asUnseen(unit, context.now));
  return baseStatus(context, { state, message, units });
}

function baseStatus(
  context: StatusContext,
  { state, message, units }: Pick<TargetStatus, "state" | "message" | "units">,
): TargetStatus {
  const { fleet, target, path, pools, previous } = context;
  const { revision, ...aboutCommit } = context.commit;
  const lastApplied = previous && (previous.appliedFrom === undefined ? previous.revision : previous.appliedFrom);
  const inventory = context.backend()?.carried?.current() ?? previous?.inventory;
  return {
    formatVersion: STATUS_FORMAT,
    fleet,
    target,
    path,
    revision,
    appliedRevision: previous?.appliedRevision ?? null,
    state,
    message,
    units,
    drift: previous?.drift ?? [],
    held: previous?.held ?? [],
    failed: [],
    waiting: [],
    pending: [],
    findings: context.findings.map(publicFinding),
    ...aboutCommit,
    ...(context.parent && { parent: context.parent }),
    ...(lastApplied !== revision && { appliedFrom: lastApplied ?? null }),
    ...(previous?.inventoryRevision && { inventoryRevision: previous.inventoryRevision }),
    ...(previous?.rollouts && { rollouts: previous.rollouts }),
    ...(pools.length > 0 && { pools }),
    ...(previous?.warnings && { warnings: previous.warnings }),
    ...unchangedMemory(previous),
    ...(inventory && { inventory }),
  };
}

export function statusOf(context: StatusContext & UnitStatusContext, outcome: Outcome): TargetStatus {
  const { input, plan } = outcome;
  const unreadableKinds = (input.live.denied ?? []).map(
    ({ kind, cause }): Stop => ({ action: "fail", id: kind, reason: cause }),
  );
  const stops = [
    ...plan.steps.filter(isStop),
    ...unreadableKinds,
    ...outcome.missingParts.map(missingPart),
    ...leftoverHolds(input, plan.diffs),
  ];
  const obstaclesOf = (...actions: Stop["action"][]) =>
    actions
      .flatMap((wanted) => stops.filter(({ action }) => action === wanted))
      .map((stop) => asObstacle(stop, outcome))
      .sort(byObject);
  const pending = plan.steps
    .filter(isWrite)
    .filter((write) => !isApply(write) || (write.cause === "git" && !changesNothing(write)));
  const settling = [...plan.rolling.keys()].filter(input.desiredUnit).sort(compareText);
  const { revision } = context.commit;
  const { state, message } = stateOf({ ...context, revision, stops, pending: pending.length }, outcome);
  const units = unitStatuses(context, outcome);
  const {
    remembered: _,
    appliedFrom: _from,
    inventoryRevision,
    warnings: earlierWarnings = [],
    ...unchanged
  } = baseStatus(context, { state, message, units });
  const warnings = nextWarnings(earlierWarnings, outcome);
  const spent = spentApprovals(outcome);
  const rollouts = rolloutsOf(context, outcome, units);
  const appliedFrom = (outcome.foreignOwner ? undefined : input.inventory?.header.revision) ?? null;
  return {
    ...unchanged,
    ...(warnings.length > 0 && { warnings }),
    ...nextMemory(context.previous, units, outcome),
    appliedRevision: (outcome.foreignOwner ? undefined : input.inventory?.header.appliedRevision) ?? null,
    ...(appliedFrom !== revision && { appliedFrom }),
    ...(inventoryRevision && input.isReadOnly && { inventoryRevision }),
    ...(rollouts.length > 0 && { rollouts }),
    ...(settling.length > 0 && { settling }),
    ...(spent.length > 0 && { spentApprovals: spent }),
    ...soakOf(context, outcome, units),
    drift: driftLog(context.previous?.drift ?? [], context.backend(), outcome),
    held: obstaclesOf("block", "hold"),
    failed: obstaclesOf("fail"),
    waiting: [...obstaclesOf("wait"), ...outcome.delayed.map((stop) => asObstacle(stop, outcome))].sort(byObject),
    pending: pending.map(({ id, action }) => ({ object: id, action })).sort(byObject),
  };
}

function rolloutsOf(
  { previous, commit, now }: StatusContext,
  outcome: Outcome,
  units: readonly UnitStatus[],
): Rollout[] {
  const { input, plan, started } = outcome;
  return nextRollouts(previous?.rollouts ?? [], {
    units: { get: (name) => findUnit(units, name) },
    started,
    // A run that only reports is never going to start them.
    queued: input.isReadOnly ? new Map() : plan.rolls,
    progress: plan.rolling,
    settings: input.target.rollout,
    head: commit,
    isHealingOnly: input.isHealingOnly,
    now,
  });
}

/** The add-ons of a canary soak from when they are all ready. A change, or a loss of readiness, starts that anew. */
function soakOf(
  { previous, now }: StatusContext,
  { input, written }: Outcome,
  units: readonly UnitStatus[],
): Pick<TargetStatus, "settledAt"> {
  const { parent } = input.target;
  if (!parent?.rollout?.soak || !isCanary(parent)) return {};
  if (units.some(({ health }) => ["progressing", "degraded", "failed"].includes(health))) return {};
  return { settledAt: (!written.some(comesFromGit) && previous?.settledAt) || formatTime(now) };
}

type Warnings = NonNullable<TargetStatus["warnings"]>;

/** A warning stays until its object is written again, or leaves git. */
function nextWarnings(earlier: Warnings, { input, warnings }: Outcome): Warnings {
  const standing = earlier.filter(
    ({ object }) => !warnings.has(object) && (input.isHealingOnly || input.desired.has(object)),
  );
  const added = [...warnings].flatMap(([object, texts]) =>
    texts.map((text) => ({ object, message: shorten(text, LONGEST_WARNING) })),
  );
  return [...added, ...standing].slice(0, WARNINGS_KEPT).sort(byObject);
}

function missingPart(id: string): Stop {
  const reason =
    "This part of the inventory is missing. It is rebuilt from git and the status branch. An object that neither names stays live: look for leftovers.";
  return { action: "fail", id, reason };
}

function asObstacle({ id, reason, approval, expedite, final, until }: Stop, { input }: Outcome): Obstacle {
  const { unit } = input.unitOf(id);
  return {
    object: id,
    ...(unit !== id && { unit }),
    reason,
    ...(approval && { approval }),
    ...(expedite && { expedite }),
    ...(final && { final }),
    ...(until && { until: formatTime(until) }),
  };
}

function byObject(a: { object: string }, b: { object: string }): number {
  return compareText(a.object, b.object);
}
