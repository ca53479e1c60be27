import { compareText, groupBy } from "../lib/collections.ts";
import type { JsonObject } from "../lib/json.ts";
import { count, shortRevision } from "../lib/text.ts";
import { formatTime } from "../lib/time.ts";
import { isError } from "../model/finding.ts";
import { type Drift, type Obstacle, STATUS_FORMAT, type TargetState, type TargetStatus } from "../model/status.ts";
import { type Create, changesNothing, isApply, isStop, isWrite, type Stop, type Update } from "../model/step.ts";
import { publicFinding } from "../report/findings-json.ts";
import type { Outcome } from "./context.ts";
import type { Circumstances } from "./unit-status.ts";
import { unitStatuses } from "./unit-status.ts";

export interface StatusContext extends Circumstances {
  fleet: string;
  target: string;
  path: string;
  revision: string;
  subject: string | undefined;
  pools: NonNullable<TargetStatus["pools"]>;

  /** The reason, while the target is suspended. */
  suspend: string | undefined;

  inventory(): JsonObject | undefined;
  whoChanged(step: Update): string | undefined;
}

const CORRECTED_DRIFT_KEPT = 20;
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
  const inventory = context.inventory() ?? previous?.inventory;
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
    ...(inventory && { inventory }),
  };
}

export function statusOf(context: StatusContext, outcome: Outcome): TargetStatus {
  const { input, plan } = outcome;
  const blind = (input.live.denied ?? []).map(({ kind, cause }): Stop => ({ action: "fail", id: kind, reason: cause }));
  const stops = groupBy([...plan.steps.filter(isStop), ...blind], ({ action }) => action);
  const obstacles = (...actions: Stop["action"][]) =>
    actions
      .flatMap((action) => stops.get(action) ?? [])
      .map(obstacle)
      .sort(byObject);
  const pending = plan.steps
    .filter(isWrite)
    .filter((write) => !isApply(write) || (write.cause === "git" && !changesNothing(write)));
  const settling = input.units
    .map(({ name }) => name)
    .filter((name) => plan.rolling?.has(name))
    .sort(compareText);
  const [state, message] = judge(context, outcome, { stops, pending: pending.length });
  return {
    ...statusWithoutPass(context, state, message),
    appliedRevision: (outcome.foreignOwner ? undefined : input.inventory?.header.appliedRevision) ?? null,
    units: unitStatuses(context, outcome),
    ...(settling.length > 0 && { settling }),
    drift: driftLog(context, outcome),
    held: obstacles("block", "hold"),
    failed: obstacles("fail"),
    waiting: obstacles("wait"),
    pending: pending.map(({ id, action }) => ({ object: id, action })).sort(byObject),
  };
}

function obstacle({ id, reason, approval, final, until }: Stop): Obstacle {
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

function judge(
  { findings, revision, suspend, refusal }: StatusContext,
  { foreignOwner, unfinished, plan }: Outcome,
  { stops, pending }: { stops: Map<Stop["action"], Stop[]>; pending: number },
): [TargetState, string] {
  if (refusal) return ["blocked", refusal];
  const errors = findings.filter(isError).length;
  if (errors > 0)
    return [
      "invalid",
      `Commit ${shortRevision(revision)} has ${count(errors, "error")}, so nothing of it was applied. Push a fix.`,
    ];
  if (foreignOwner) return ["blocked", foreignOwner];
  if (suspend !== undefined)
    return ["suspended", `Suspended: ${suspend}. Remove suspend from fleetwright.yaml to resume.`];
  for (const [action, state, advice] of STOP_STATES) {
    const stopped = stops.get(action);
    if (stopped) return [state, `${count(stopped.length, "object")} ${advice}`];
  }
  if (unfinished) return ["waiting", "Some changes are still being applied. Nothing to do, unless it lasts."];
  if (pending > 0) return ["drifted", `${count(pending, "change")} in git not applied, as this run only reports.`];
  if (plan.drift.length === 0) return ["synced", "Everything in git is applied."];
  return [
    "drifted",
    `${count(plan.drift.length, "object")} changed by hand, and only reported. Undo the change, or make it in git.`,
  ];
}

/** Open drift, then the latest corrected. */
function driftLog({ previous, now, whoChanged }: StatusContext, { plan, written }: Outcome): Drift[] {
  const earlier = previous?.drift ?? [];
  const wasOpen = new Map(earlier.filter(({ corrected }) => !corrected).map((drift) => [drift.object, drift]));
  const entry =
    (corrected: boolean) =>
    (step: Create | Update): Drift => ({
      object: step.id,
      fields: step.action === "update" ? step.fields : [],
      by: (step.action === "update" && whoChanged(step)) || "unknown",
      at: wasOpen.get(step.id)?.at ?? formatTime(now),
      corrected,
    });
  const keyOf = ({ object, fields }: Drift) => [object, ...fields.map(({ path }) => path)].join();
  const corrected = new Map(earlier.filter((drift) => drift.corrected).map((drift) => [keyOf(drift), drift]));
  const fresh = written
    .filter(isApply)
    .filter(({ cause }) => cause === "drift")
    .map(entry(true));
  // The same correction again is counted, so that an object that flaps does not push the others out.
  const healed = [...groupBy(fresh, keyOf)].map(([key, same]) => {
    const times = same.length + (corrected.has(key) ? (corrected.get(key)?.times ?? 1) : 0);
    corrected.delete(key);
    return { ...same[0], ...(times > 1 && { times }) };
  });
  const old = [...corrected.values()];
  return [...plan.drift.map(entry(false)).sort(byObject), ...[...healed, ...old].slice(0, CORRECTED_DRIFT_KEPT)];
}
