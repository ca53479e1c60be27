// The status of each unit of a target, including the units that git has dropped and that are still there.

import { isDeepStrictEqual } from "node:util";
import { compareText, memoized } from "../lib/collections.ts";
import { conditionOf } from "../lib/kube/conditions.ts";
import { kindOfId } from "../lib/kube/object.ts";
import { formatTime } from "../lib/time.ts";
import { presentObject } from "../model/backend.ts";
import type { Finding } from "../model/finding.ts";
import { isError } from "../model/finding.ts";
import { describeMachines } from "../model/machines.ts";
import type { CommitInfo } from "../model/rollout.ts";
import type { Applying, SourceLine, TargetStatus, UnitStatus } from "../model/status.ts";
import { isStop, type Step, type Stop } from "../model/step.ts";
import { type Health, type HealthState, isAiling, type Unit } from "../model/unit.ts";
import { liveHealth, mostSerious, suspension, withStops } from "../plan/health.ts";
import { type PlanInput, revisionOf } from "../plan/input.ts";
import { stepsByUnit } from "../plan/steps.ts";
import type { ChangeTracker } from "./change-tracker.ts";
import { clusterStatus, runningOf } from "./cluster-status.ts";
import type { Outcome } from "./context.ts";
import { specDigest, withMemory } from "./health-memory.ts";
import { formerUidsIn } from "./memory.ts";
import { restlessUnits } from "./restless.ts";
import { findUnit, withUnits } from "./unit-list.ts";

export interface UnitStatusContext {
  findings: readonly Finding[];
  /** Why the commit was not even read. */
  refusal: string | undefined;
  previous: TargetStatus | undefined;
  unmanaged: readonly UnitStatus[];
  /** By unit: the commit that has changed it since the previous status. */
  changes: ReadonlyMap<string, CommitInfo>;
  /** Where the newest commit names a unit. */
  sourceOf(unit: Unit): SourceLine | undefined;
  now: Date;
  tracker: Pick<ChangeTracker, "inputFor" | "endPass">;
}

/** A status before the fields that every unit gets in the same way. */
type Draft = Health & Omit<UnitStatus, "health" | "message">;

const APPLYING_STATES = { fail: "failed", block: "blocked", hold: "held", wait: "waiting" } as const;
const ONLY_REPORTED: Applying = { state: "pending", reason: "The change is only reported, and not applied." };

const summaryOf = memoized((machines: NonNullable<Unit["machines"]>) => describeMachines(machines()));

/** A unit that the pass has not looked at keeps its status. So does one whose status is the same, as the very same object. */
export function unitStatuses(context: UnitStatusContext, outcome: Outcome): readonly UnitStatus[] {
  const { previous, tracker } = context;
  const { input } = outcome;
  const earlier = previous?.units ?? [];
  // Only a list that this process has made is sure to be sorted.
  const byName = input.changedUnits ? undefined : new Map(earlier.map((unit) => [unit.name, unit]));
  const formerOf = (name: string) => (byName ? byName.get(name) : findUnit(earlier, name));
  const statuses = examinedStatuses(context, outcome, formerOf);

  const restless = restlessUnits(outcome);
  for (const [name, status] of statuses) {
    const former = formerOf(name);
    if (former && isDeepStrictEqual(status, former)) statuses.set(name, former);
    // A status builds on the one before it, so it is at rest only once it has come out the same.
    if (statuses.get(name) !== former || !input.desiredUnit(name)) restless.add(name);
  }
  tracker.endPass(restless);

  if (!input.changedUnits) return [...statuses.values()].sort((a, b) => compareText(a.name, b.name));
  const names = [...input.changedUnits, ...statuses.keys()];
  return withUnits(earlier, new Map(names.map((name) => [name, statuses.get(name)])));
}

function examinedStatuses(
  context: UnitStatusContext,
  outcome: Outcome,
  formerOf: (name: string) => UnitStatus | undefined,
): Map<string, UnitStatus> {
  const { previous, findings, refusal, unmanaged, now, tracker } = context;
  const { input, plan } = outcome;
  const steps = stepsByUnit(input, plan.steps);
  const formerUids = formerUidsIn(previous);
  const statuses = new Map<string, UnitStatus>();

  function add({ until: _until, details, ...draft }: Draft): void {
    const { name } = draft;
    const liveUid = () => presentObject(input.live.get(name))?.metadata.uid;
    const uid = input.traits.carriesMachines(name) ? (liveUid() ?? formerUids.get(name)) : undefined;
    const traits = input.traits.of(kindOfId(name));
    const category = traits.isCluster ? "cluster" : traits.category;
    const unit = traits.isCluster ? input.desiredUnit(name) : undefined;
    const source = unit && context.sourceOf(unit);
    const applying = applyingOf(outcome, name, steps.get(name) ?? []);
    const status: UnitStatus = {
      ...draft,
      ...(uid && { uid }),
      ...(category && { category }),
      ...(source && { source }),
      ...(details && Object.keys(details).length > 0 && { details }),
      ...(applying && { applying }),
    };
    statuses.set(name, withPast(status, formerOf(name), context, outcome));
  }

  for (const unit of unmanaged) add(unit);
  const withSteps = [...steps.keys()].flatMap((name) => input.desiredUnit(name) ?? []);
  for (const unit of new Set([...input.examined, ...withSteps])) {
    const stops = steps.get(unit.name)?.filter(isStop) ?? [];
    add(draftOf({ ...outcome, input: tracker.inputFor(unit.name, input) }, unit, stops, formerOf(unit.name)));
  }
  for (const [name, stops] of stepsByUnit(input, plan.steps.filter(isStop))) {
    if (!statuses.has(name)) add(draftWhileLeaving(outcome, name, stops, formerOf(name)));
  }
  // A broken commit does not say which units there are. The earlier ones stay, so that their UIDs are not forgotten.
  const isBroken = refusal !== undefined || findings.some(isError);
  if (isBroken) {
    const missing = (previous?.units ?? []).filter(({ name }) => !statuses.has(name));
    for (const unit of missing) statuses.set(unit.name, asUnseen(unit, now));
  }
  return statuses;
}

/** Adds since when the unit has had its health, which commit last changed it, and which it was applied from. */
function withPast(
  unit: UnitStatus,
  former: UnitStatus | undefined,
  context: UnitStatusContext,
  outcome: Outcome,
): UnitStatus {
  if (unit.health === "unmanaged") return unit;
  // A target may have thousands of plain objects. Their times, and the commit of their first sync, would only make it large.
  const isPlain = unit.category === undefined;
  const since = isPlain && unit.health === "ready" ? undefined : sinceOf(outcome.input, unit, former);
  const change = isPlain && !context.previous ? undefined : (context.changes.get(unit.name) ?? former?.change);
  return { ...unit, ...(since && { since }), ...(change && { change }), ...appliedFromOf(outcome, unit.name, former) };
}

/** A unit that could not be looked at keeps what was last known of it. That includes the cause of a failure. */
export function asUnseen(unit: UnitStatus, now: Date): UnitStatus {
  if (unit.health === "unknown") return unit;
  const message = isAiling(unit) ? `when last seen, it was ${unit.health}: ${unit.message}` : "";
  const lastSeen = unit.since && { lastSeen: { health: unit.health, since: unit.since } };
  return { ...unit, health: "unknown", message, ...lastSeen, ...(unit.category && { since: formatTime(now) }) };
}

function draftOf(outcome: Outcome, unit: Unit, stops: readonly Stop[], former: UnitStatus | undefined): Draft {
  const { input, plan } = outcome;
  const { name, provider, machines } = unit;
  const { now } = input;
  const own = liveHealth(input, unit, now);
  const { isCluster } = input.traits.of(kindOfId(name));
  const running = isCluster ? runningOf(input, unit) : undefined;
  const facts = { isReady: own.health === "ready", hasUnappliedChange: plan.changedInGit.has(name), previous: former };
  const cluster = isCluster ? clusterStatus(input, unit, running, facts) : undefined;

  const digest = specDigest(input, unit, cluster?.groups?.map(({ wanted }) => wanted) ?? []);
  // An older release stored no digest. If it saw the unit ready, and git has nothing new, nothing has changed.
  const wasReadyAsIs = former?.health === "ready" && digest !== undefined && !outcome.changedInGit.has(name);
  const last = former?.readyWith ?? (wasReadyAsIs ? { digest } : undefined);
  const { health, readyWith } = withMemory({ health: own, digest, isRolling: running?.isRolling ?? false, now }, last);

  const shown = withStops(input, unit, health, stops);
  const details = { ...(isCluster && machines && summaryOf(machines)), ...shown.details };
  const memberIds = unit.members.map(({ id }) => id);
  const suspended = isAiling(shown) ? suspension(memberIds, input.live, now)?.reason : undefined;
  return {
    name,
    provider,
    ...shown,
    details,
    ...cluster,
    ...(readyWith && { readyWith }),
    ...(suspended && { suspended }),
  };
}

/** A unit that git no longer has. A cluster among those still runs, and can still fail. */
function draftWhileLeaving(
  outcome: Outcome,
  name: string,
  stops: readonly [Stop, ...Stop[]],
  former: UnitStatus | undefined,
): Draft {
  const { input } = outcome;
  const stop = stops.find(({ id }) => id === name) ?? stops[0];
  const { provider } = input.unitOf(stop.id);
  const details = former?.details ?? {};
  const leaving = { name, provider, health: healthWhileLeaving(input, stop), message: stop.reason, details };
  const unit = input.traits.of(kindOfId(name)).isCluster ? unitFromLive(input, name, provider) : undefined;
  if (!unit) return leaving;
  const running = draftOf(outcome, unit, stops, former);
  return isAiling(running) && leaving.health !== "deleting" ? { ...running, details } : { ...running, ...leaving };
}

function unitFromLive(input: PlanInput, name: string, provider: string): Unit | undefined {
  const ids = [name, ...input.membersOf(name).filter((id) => id !== name)];
  const [root, ...others] = ids.flatMap((id) => {
    const object = presentObject(input.live.get(id));
    return object ? [{ id, object, file: "" }] : [];
  });
  const policy = input.inventory?.entries.get(name)?.policy ?? {};
  return root?.id === name ? { name, provider, members: [root, ...others], policy } : undefined;
}

function healthWhileLeaving({ live }: PlanInput, { action, id }: Stop): HealthState {
  if (action === "wait") return "deleting";
  if (action !== "fail") return "blocked";
  return live.get(id).state === "unknown" ? "unknown" : "failed";
}

function applyingOf({ plan }: Outcome, name: string, steps: readonly Step[]): Applying | undefined {
  const stop = mostSerious(steps.filter(isStop));
  if (stop) return { state: APPLYING_STATES[stop.action], reason: stop.reason };
  return plan.changedInGit.has(name) ? ONLY_REPORTED : undefined;
}

/** For a unit that we have not seen before, its controller knows better since when it has been ready. */
function sinceOf({ live, now }: PlanInput, { name, health }: UnitStatus, former: UnitStatus | undefined) {
  if (former?.lastSeen?.health === health) return former.lastSeen.since;
  if (former?.since) return former.health === health ? former.since : formatTime(now);
  const root = health === "ready" ? presentObject(live.get(name)) : undefined;
  const condition = root && (conditionOf(root, "Available") ?? conditionOf(root, "Ready"));
  const reported = new Date(condition?.lastTransitionTime ?? now);
  return formatTime(reported < now ? reported : now);
}

/** Says so only where the unit differs from the target. If its objects differ, the one that lags behind counts. */
function appliedFromOf(
  { input, plan }: Outcome,
  name: string,
  former: UnitStatus | undefined,
): Pick<UnitStatus, "appliedFrom"> {
  const { inventory } = input;
  if (!inventory) return {};
  const entries = input.membersOf(name).flatMap((id) => inventory.entries.get(id) ?? []);
  const commits = entries.filter(({ uid }) => uid !== undefined).map((entry) => revisionOf(entry, inventory));
  if (commits.length === 0) return { appliedFrom: null };
  const behind = commits.filter((commit) => commit !== inventory.header.revision);
  // An object that is still to be created has no entry that could lag behind.
  if (behind.length === 0 && !plan.changedInGit.has(name)) return {};
  const isStillBehind = behind.length === 0 || behind.includes(former?.appliedFrom ?? "");
  const appliedFrom = (isStillBehind && former?.appliedFrom) || (behind[0] ?? inventory.header.appliedRevision);
  return appliedFrom && appliedFrom !== inventory.header.revision ? { appliedFrom } : {};
}
