import { compareText, groupBy } from "../model/collections.ts";
import { type Finding, isError } from "../model/finding.ts";
import type { JsonObject } from "../model/json.ts";
import {
  type Drift,
  type Obstacle,
  STATUS_FORMAT,
  type TargetState,
  type TargetStatus,
  type UnitStatus,
} from "../model/status.ts";
import { type Create, changesNothing, isApply, isStop, isWrite, type Stop, type Update } from "../model/step.ts";
import { presentObject } from "../model/target.ts";
import { type Health, progressing, rootOf, type Unit } from "../model/unit.ts";
import { count, shortRevision } from "../model/wording.ts";
import { ownerLookup } from "../plan/plan.ts";
import type { Scene } from "../plan/scene.ts";
import { publicFinding } from "../report/findings-json.ts";
import type { Outcome } from "./pass.ts";

export interface StatusContext {
  fleet: string;
  target: string;
  path: string;
  revision: string;
  findings: readonly Finding[];
  /** The reason, while the target is suspended. */
  suspend: string | undefined;
  previous: TargetStatus | undefined;
  now: Date;
  unmanaged: readonly UnitStatus[];
  inventory(): JsonObject | undefined;
  whoChanged(step: Update): string | undefined;
}

const CORRECTED_DRIFT_KEPT = 20;
const STOP_STATES = [
  ["fail", "failed", "could not be applied or read. Correct the cause given for each."],
  ["block", "blocked", "cannot be changed now. The reason given for each says what has to happen first."],
  ["hold", "held", "held for your decision. Undo the change in git, or paste the approval into fleetwright.yaml."],
  ["wait", "waiting", "waiting for something else to finish. Nothing to do, unless it lasts."],
] as const;

/** A target that could not be looked at keeps what was last known of it. */
export function statusWithoutPass(context: StatusContext, state: TargetState, message: string): TargetStatus {
  const { fleet, target, path, revision, previous } = context;
  const units = (previous?.units ?? []).map((unit) => ({ ...unit, health: "unknown" as const, message: "" }));
  const inventory = context.inventory() ?? previous?.inventory;
  return {
    formatVersion: STATUS_FORMAT,
    ...{ fleet, target, path, revision, appliedRevision: previous?.appliedRevision ?? null, state, message, units },
    ...{ drift: previous?.drift ?? [], held: previous?.held ?? [], failed: [], waiting: [], pending: [] },
    findings: context.findings.map(publicFinding),
    ...(inventory && { inventory }),
  };
}

export function statusOf(context: StatusContext, outcome: Outcome): TargetStatus {
  const { scene, plan } = outcome;
  const stops = groupBy(plan.steps.filter(isStop), ({ action }) => action);
  const obstacles = (...actions: Stop["action"][]) =>
    actions
      .flatMap((action) => stops.get(action) ?? [])
      .map(obstacle)
      .sort(byObject);
  const pending = plan.steps
    .filter(isWrite)
    .filter((write) => !isApply(write) || (write.cause === "git" && !changesNothing(write)));
  const [state, message] = judge(context, outcome, { stops, pending: pending.length });
  return {
    ...statusWithoutPass(context, state, message),
    appliedRevision: (outcome.foreignOwner ? undefined : scene.inventory?.header.appliedRevision) ?? null,
    units: unitStatuses(context, outcome),
    drift: driftLog(context, outcome),
    held: obstacles("block", "hold"),
    failed: obstacles("fail"),
    waiting: obstacles("wait"),
    pending: pending.map(({ id, action }) => ({ object: id, action })).sort(byObject),
  };
}

function obstacle({ id, reason, approval, final }: Stop): Obstacle {
  return { object: id, reason, ...(approval && { approval }), ...(final && { final }) };
}

function byObject(a: { object: string }, b: { object: string }): number {
  return compareText(a.object, b.object);
}

function judge(
  { findings, revision, suspend }: StatusContext,
  { foreignOwner, unfinished, plan }: Outcome,
  { stops, pending }: { stops: Map<Stop["action"], Stop[]>; pending: number },
): [TargetState, string] {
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

function unitStatuses({ previous, findings, unmanaged, now }: StatusContext, { scene, plan }: Outcome): UnitStatus[] {
  const ownerOf = ownerLookup(scene);
  const stops = groupBy(plan.steps.filter(isStop), ({ id }) => ownerOf(id).unit);
  const former = new Map(previous?.units.map((unit) => [unit.name, unit]));
  const statuses = new Map(unmanaged.map((unit) => [unit.name, unit]));

  function add(name: string, provider: string, health: Health): void {
    const uid =
      scene.traits.carriesMachines(name) &&
      (presentObject(scene.live.get(name))?.metadata.uid ?? former.get(name)?.uid);
    statuses.set(name, { name, provider, ...health, ...(uid && { uid }) });
  }

  for (const unit of scene.units) add(unit.name, unit.provider, healthOf(scene, unit, stops.get(unit.name) ?? [], now));
  for (const [name, own] of stops) {
    const { action, reason, id } = own.find((stop) => stop.id === name) ?? own[0];
    const isUnread = scene.live.get(id).state === "unknown";
    const health = {
      wait: "deleting",
      fail: isUnread ? "unknown" : "failed",
      hold: "blocked",
      block: "blocked",
    } as const;
    if (!statuses.has(name)) add(name, ownerOf(id).provider, { health: health[action], message: reason });
  }
  // A broken commit does not say which units there are, and their UIDs must not be forgotten.
  for (const unit of findings.some(isError) ? former.values() : []) {
    if (!statuses.has(unit.name)) statuses.set(unit.name, { ...unit, health: "unknown", message: "" });
  }
  return [...statuses.values()].sort((a, b) => compareText(a.name, b.name));
}

function healthOf({ live, providers }: Scene, unit: Unit, stops: readonly Stop[], now: Date): Health {
  const observed = live.get(rootOf(unit), unit.members[0].object.apiVersion);
  if (observed.state === "unknown") return { health: "unknown", message: observed.cause };
  const root = presentObject(observed);
  const stop =
    stops.find(({ action }) => action === "fail") ?? stops.find(({ action }) => action !== "wait") ?? stops[0];
  if (stop && root?.metadata.deletionTimestamp) return { health: "deleting", message: stop.reason };
  const provider = providers.find(({ name }) => name === unit.provider);
  const own = root ? provider?.health(root, unit, live, now) : progressing("it does not exist yet");
  if (stop?.action === "wait" && !root) return progressing(stop.reason);
  if (!stop || stop.action === "wait") return own ?? { health: "unknown", message: "" };
  if (stop.action === "fail") return { health: "failed", message: stop.reason };
  return { health: own?.health === "suspended" ? "suspended" : "blocked", message: stop.reason };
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
      at: wasOpen.get(step.id)?.at ?? now.toISOString().replace(/\.\d+/, ""),
      corrected,
    });
  const healed = written
    .filter(isApply)
    .filter(({ cause }) => cause === "drift")
    .map(entry(true));
  const old = earlier.filter(({ corrected }) => corrected);
  return [...plan.drift.map(entry(false)).sort(byObject), ...[...healed, ...old].slice(0, CORRECTED_DRIFT_KEPT)];
}
