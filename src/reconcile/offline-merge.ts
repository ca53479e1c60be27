// Plans the merge for one target, and sorts the result into the pull request's own part and what was merged before it.

import type { DesiredFleet, DesiredTarget } from "../desired/fleet.ts";
import type { Loader } from "../desired/load.ts";
import { withMembers } from "../desired/units.ts";
import { isApproved } from "../model/approvals.ts";
import { type Finding, isError } from "../model/finding.ts";
import type { Fleet } from "../model/fleet.ts";
import type { Cancellation, Change, EarlierChange, Pin } from "../model/offline-plan.ts";
import { isOpen } from "../model/rollout.ts";
import type { Unit } from "../model/unit.ts";
import type { DesiredUnits } from "../model/unit-index.ts";
import { changesBetween } from "../plan/changes.ts";
import { expediteApproval } from "../plan/expedite.ts";
import type { Lookups } from "../plan/lookups.ts";
import { globApprovals } from "../plan/protection.ts";
import { createHistory } from "./history.ts";
import { type AppliedTarget, appliedTarget, type Past } from "./offline-applied.ts";
import { type Backlog, backlogOf, cancellationsOf, downgradesIn, findingsSince } from "./offline-blame.ts";
import { reasonNotApplied } from "./offline-reports.ts";
import { type OfflineOutcome, playMerge, type UnitStop } from "./offline-target.ts";
import type { Workload } from "./offline-waits.ts";

export interface Revisions extends Past {
  head: DesiredFleet;
  fleet: Fleet;
  reportedHolders: Lookups["reportedHolders"];
}

export interface TargetMerge extends Workload {
  target: DesiredTarget;
  applied: AppliedTarget;
  earlier: readonly EarlierChange[];
  cancelled: readonly Cancellation[];
  pins: readonly Pin[];
  holds: readonly UnitStop[];
  kept: readonly string[];
}

export async function planMerge(revisions: Revisions, target: DesiredTarget): Promise<TargetMerge> {
  const { loader, head, fleet, reports } = revisions;
  const { config } = target;
  const applied = appliedTarget(revisions, config, fleet);
  const { holds, kept } = await play(revisions, applied, head, target);
  const remaining = changesBetween(loader, config.name, withoutKept(applied.units, kept), withMembers(target.units()));
  // Only the status branch shows that a cluster has really moved.
  const pins = reports && applied.status ? pinsOf(target) : [];
  const expediteFor = expediteFinder(loader, target);
  const possible = remaining
    .filter(({ unit }) => !pins.some((pin) => pin.unit === unit))
    .map((change) => withExpedited(change, fleet, expediteFor));
  const stuck = stoppedUnits(holds, target.findings);
  const merge = { config, target, applied, status: applied.status, pins, stuck, expediteFor };

  const backlog = backlogOf(loader, applied, target);
  if (!backlog) return { ...merge, changes: possible, earlier: [], cancelled: [], holds, kept };

  const atBase = await play(revisions, applied, revisions.base, backlog.before);
  const released = releasedUnits(backlog, atBase, merge);
  const wasExpedited = (unit: string) => isApproved(revisions.base.fleet ?? fleet, expediteFor(unit));
  function isOwn({ unit, expedited }: Change): boolean {
    if (backlog?.edited.has(unit) || !backlog?.changes.has(unit)) return true;
    return released.has(unit) || (expedited === true && !wasExpedited(unit));
  }
  const heldAtBase = new Set(atBase.holds.map(({ id }) => id));
  return {
    ...merge,
    changes: possible
      .filter(isOwn)
      .map((change) => (backlog.changes.has(change.unit) ? { ...change, includesMerged: true } : change)),
    earlier: possible.filter((change) => !isOwn(change)).map((change) => asEarlier(change, applied)),
    cancelled: cancellationsOf(backlog, applied, remaining),
    holds: holds.filter(({ id, unit }) => backlog.edited.has(unit) || !heldAtBase.has(id)),
    kept: kept.filter((id) => !atBase.kept.includes(id)),
  };
}

/** Plays what the daemon would do if `head` were the newest commit. */
function play(
  { loader, base, reports, fleet: newest, reportedHolders }: Revisions,
  applied: AppliedTarget,
  head: DesiredFleet,
  target: DesiredTarget,
): Promise<OfflineOutcome> {
  const { before } = applied;
  const fleet = head.fleet ?? newest;
  async function loadCommit(commit: string): Promise<DesiredFleet> {
    const loaded = reports?.commits.get(commit);
    return typeof loaded === "object" ? loaded : base;
  }
  return playMerge({
    loader,
    head,
    fleet,
    target,
    applied,
    earlierGlobs: before && base.fleet ? globApprovals({ fleet: base.fleet, target: before.config }) : [],
    history: createHistory(loader, loadCommit)(target.config, fleet),
    reportedHolders,
  });
}

function expediteFinder({ traits }: Loader, target: DesiredTarget): Workload["expediteFor"] {
  const units = new Map(target.units().map((unit) => [unit.name, unit]));
  return (name) => expediteApproval(target.config.name, name, units.get(name), traits);
}

/** The digest is worked out only for a unit that some approval names. */
function withExpedited(change: Change, fleet: Fleet, expediteFor: Workload["expediteFor"]): Change {
  const isNamed = fleet.approvals.some(({ expedite }) => expedite === change.unit);
  return isNamed && isApproved(fleet, expediteFor(change.unit)) ? { ...change, expedited: true } : change;
}

function withoutKept(applied: readonly Unit[], kept: readonly string[]): DesiredUnits {
  if (kept.length === 0) return withMembers(applied);
  const isKept = new Set(kept);
  const units: Unit[] = [];
  for (const unit of applied) {
    const [root, ...others] = unit.members;
    if (!isKept.has(root.id)) units.push({ ...unit, members: [root, ...others.filter(({ id }) => !isKept.has(id))] });
  }
  return withMembers(units);
}

function pinsOf({ config, findings }: DesiredTarget): Pin[] {
  const pins = new Map<string, Pin>();
  for (const { units: [unit] = [], pin: version } of downgradesIn(findings)) {
    if (unit && version && !pins.has(unit)) pins.set(unit, { target: config.name, unit, version });
  }
  return [...pins.values()];
}

function stoppedUnits(holds: readonly UnitStop[], findings: readonly Finding[]): string[] {
  const refused = findings.filter(isError).flatMap(({ units = [] }) => units.slice(0, 1));
  return [...new Set([...holds.map(({ unit }) => unit), ...refused])];
}

/** An approval, a waiver or the end of a suspension sets an earlier change off. That is the pull request's doing. */
function releasedUnits(
  backlog: Backlog,
  atBase: OfflineOutcome,
  { target, applied, stuck }: Pick<TargetMerge, "target" | "applied" | "stuck">,
): Set<string> {
  const isResumed = backlog.before.config.suspend !== undefined && target.config.suspend === undefined;
  const wereStopped = isResumed ? [...backlog.changes.keys()] : stoppedUnits(atBase.holds, backlog.findings);
  // The target's findings leave out the errors that are not the pull request's, so the rules are asked again.
  const stillStopped = new Set([...stuck, ...stoppedUnits([], findingsSince(applied, target))]);
  return new Set(wereStopped.filter((unit) => !stillStopped.has(unit)));
}

function asEarlier(change: Change, { status, reported }: AppliedTarget): EarlierChange {
  const objects = change.objects.map(({ object }) => object);
  const rollout = status?.rollouts
    ?.filter(isOpen)
    .find(({ clusters }) => clusters.some(({ name }) => name === change.unit));
  return {
    ...change,
    reason: status ? reasonNotApplied(status, reported.get(change.unit), objects) : "",
    ...(rollout && { revision: rollout.revision }),
  };
}
