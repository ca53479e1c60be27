// Turns the outcome of a pass into the target's status: its state, what stands in the way, and its drift.

import { compareText, groupBy } from "../lib/collections.ts";
import { count, shortRevision } from "../lib/text.ts";
import { formatTime } from "../lib/time.ts";
import type { Backend } from "../model/backend.ts";
import { isError } from "../model/finding.ts";
import { type Drift, type Obstacle, STATUS_FORMAT, type TargetState, type TargetStatus } from "../model/status.ts";
import {
  type Create,
  changesNothing,
  isApply,
  isDriftCorrection,
  isStop,
  isWrite,
  type Stop,
  type Update,
} from "../model/step.ts";
import { publicFinding } from "../report/findings-json.ts";
import type { Outcome } from "./context.ts";
import { nextMemory, unchangedMemory } from "./memory.ts";
import type { UnitStatusContext } from "./unit-status.ts";
import { unitStatuses } from "./unit-status.ts";

export interface StatusContext extends UnitStatusContext {
  fleet: string;
  target: string;
  path: string;
  revision: string;
  subject: string | undefined;
  pools: NonNullable<TargetStatus["pools"]>;
  /** The reason, while the target is suspended. */
  suspend: string | undefined;
  /** Undefined while the target is not open. */
  backend(): Backend | undefined;
}

const CORRECTED_DRIFT_KEPT = 20;

/** The state that each kind of stop causes, and its advice. The first that occurs counts. */
const STOP_STATES = [
  ["fail", "failed", "could not be applied or read. Correct the cause given for each."],
  ["block", "blocked", "cannot be changed now. The reason given for each says what has to happen first."],
  ["hold", "held", "held for your decision. Undo the change in git, or paste the approval into fleetwright.yaml."],
  ["wait", "waiting", "waiting. The reason given for each says for what. Nothing to do, unless it lasts."],
] as const;

/** A target that could not be looked at keeps what was last known of it. */
export function statusWithoutPass(context: StatusContext, state: TargetState, message: string): TargetStatus {
  const { fleet, target, path, revision, subject, pools, previous } = context;
  const units = (previous?.units ?? []).map((unit) => ({ ...unit, health: "unknown" as const, message: "" }));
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
    ...(subject && { subject }),
    ...(pools.length > 0 && { pools }),
    ...unchangedMemory(previous),
    ...(inventory && { inventory }),
  };
}

export function statusOf(context: StatusContext, outcome: Outcome): TargetStatus {
  const { input, plan } = outcome;
  const unreadableKinds = (input.live.denied ?? []).map(
    ({ kind, cause }): Stop => ({ action: "fail", id: kind, reason: cause }),
  );
  const stops = groupBy(
    [...plan.steps.filter(isStop), ...unreadableKinds, ...outcome.missingParts.map(missingPart)],
    ({ action }) => action,
  );
  const obstaclesOf = (...actions: Stop["action"][]) =>
    actions
      .flatMap((action) => stops.get(action) ?? [])
      .map(asObstacle)
      .sort(byObject);
  const pending = plan.steps
    .filter(isWrite)
    .filter((write) => !isApply(write) || (write.cause === "git" && !changesNothing(write)));
  const settling = input.units
    .map(({ name }) => name)
    .filter((name) => plan.rolling.has(name))
    .sort(compareText);
  const { state, message } = stateOf(context, outcome, { stops, pending: pending.length });
  const { remembered: _, ...unchanged } = statusWithoutPass(context, state, message);
  const units = unitStatuses(context, outcome);
  return {
    ...unchanged,
    ...nextMemory(context.previous, units, outcome),
    appliedRevision: (outcome.foreignOwner ? undefined : input.inventory?.header.appliedRevision) ?? null,
    units,
    ...(settling.length > 0 && { settling }),
    drift: driftLog(context, outcome),
    held: obstaclesOf("block", "hold"),
    failed: obstaclesOf("fail"),
    waiting: [...obstaclesOf("wait"), ...outcome.delayed.map(asObstacle)].sort(byObject),
    pending: pending.map(({ id, action }) => ({ object: id, action })).sort(byObject),
  };
}

function missingPart(id: string): Stop {
  const reason =
    "This part of the inventory is missing. It is rebuilt from git and the status branch. An object that neither names stays live: look for leftovers.";
  return { action: "fail", id, reason };
}

function asObstacle({ id, reason, approval, final, until }: Stop): Obstacle {
  return {
    object: id,
    reason,
    ...(approval && { approval }),
    ...(final && { final }),
    ...(until && { until: formatTime(until) }),
  };
}

function byObject(a: { object: string }, b: { object: string }): number {
  return compareText(a.object, b.object);
}

function stateOf(
  { findings, revision, suspend, refusal }: StatusContext,
  { foreignOwner, unfinished, plan }: Outcome,
  { stops, pending }: { stops: Map<Stop["action"], Stop[]>; pending: number },
): { state: TargetState; message: string } {
  if (refusal) return { state: "blocked", message: refusal };
  const errors = findings.filter(isError).length;
  if (errors > 0) {
    const message = `Commit ${shortRevision(revision)} has ${count(errors, "error")}, so nothing of it was applied. Push a fix.`;
    return { state: "invalid", message };
  }
  if (foreignOwner) return { state: "blocked", message: foreignOwner };
  if (suspend !== undefined) {
    return { state: "suspended", message: `Suspended: ${suspend}. Remove suspend from fleetwright.yaml to resume.` };
  }
  for (const [action, state, advice] of STOP_STATES) {
    const stopped = stops.get(action);
    if (stopped) return { state, message: `${count(stopped.length, "object")} ${advice}` };
  }
  if (unfinished) {
    return { state: "waiting", message: "Some changes are still being applied. Nothing to do, unless it lasts." };
  }
  if (pending > 0) {
    return { state: "drifted", message: `${count(pending, "change")} in git not applied, as this run only reports.` };
  }
  if (plan.drift.length > 0) {
    const message = `${count(plan.drift.length, "object")} changed by hand, and only reported. Undo the change, or make it in git.`;
    return { state: "drifted", message };
  }
  return { state: "synced", message: "Everything in git is applied." };
}

/** The field manager that caused the drift. Nothing records who deleted an object. */
export function whoChanged(backend: Backend | undefined, correction: Create | Update): string | undefined {
  if (correction.action === "create") return undefined;
  const paths = correction.fields.map(({ path }) => path);
  return backend?.whoChanged(correction.live, paths);
}

/** The drift that is still open, followed by the latest corrections. */
function driftLog({ previous, now, backend }: StatusContext, { plan, written }: Outcome): Drift[] {
  const earlier = previous?.drift ?? [];
  const wasOpen = new Map(earlier.filter(({ corrected }) => !corrected).map((drift) => [drift.object, drift]));

  function asDrift(step: Create | Update, corrected: boolean): Drift {
    return {
      object: step.id,
      fields: step.action === "update" ? step.fields : [],
      by: whoChanged(backend(), step) || "unknown",
      at: wasOpen.get(step.id)?.at ?? formatTime(now),
      corrected,
    };
  }

  const open = plan.drift.map((step) => asDrift(step, false)).sort(byObject);
  const correctedNow = written.filter(isDriftCorrection).map((step) => asDrift(step, true));
  const correctedEarlier = earlier.filter(({ corrected }) => corrected);
  return [...open, ...withRepeatsCounted(correctedNow, correctedEarlier).slice(0, CORRECTED_DRIFT_KEPT)];
}

/** A correction that is repeated is listed once and counted, so that one flapping object cannot push out the others. */
function withRepeatsCounted(latest: readonly Drift[], earlier: readonly Drift[]): Drift[] {
  const keyOf = ({ object, fields }: Drift) => [object, ...fields.map(({ path }) => path)].join();
  const notRepeated = new Map(earlier.map((drift) => [keyOf(drift), drift]));
  const counted: Drift[] = [];
  for (const [key, repeats] of groupBy(latest, keyOf)) {
    const old = notRepeated.get(key);
    const times = repeats.length + (old ? (old.times ?? 1) : 0);
    notRepeated.delete(key);
    counted.push(times > 1 ? { ...repeats[0], times } : repeats[0]);
  }
  return [...counted, ...notRepeated.values()];
}
