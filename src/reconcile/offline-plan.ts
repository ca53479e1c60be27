// `fleetwright plan`: says what merging would do, from files alone. It takes the base revision for what is live.

import { counterpartIn, type DesiredFleet, type DesiredTarget, isReadable } from "../desired/fleet.ts";
import type { Loader } from "../desired/load.ts";
import { type DesiredUnits, withMembers } from "../desired/units.ts";
import { groupBy, lazy, remember } from "../lib/collections.ts";
import { quote, someOf } from "../lib/text.ts";
import { formatTime } from "../lib/time.ts";
import { approvalLine, isApproved } from "../model/approvals.ts";
import { isError } from "../model/finding.ts";
import { CONFIG_FILE, earlierStages, type Fleet, namesOf, type TargetConfig } from "../model/fleet.ts";
import type { Identity } from "../model/identity.ts";
import type { Change, OfflinePlan } from "../model/offline-plan.ts";
import type { Stop } from "../model/step.ts";
import type { Unit } from "../model/unit.ts";
import { changesBetween } from "../plan/changes.ts";
import { type Candidate, delays } from "../plan/guards/delays.ts";
import type { ReportedHolder } from "../plan/lookups.ts";
import { globApprovals } from "../plan/protection.ts";
import { createHistory } from "./history.ts";
import { playMerge } from "./offline-target.ts";
import { givenUp, identitiesInGit } from "./reported-holders.ts";

interface Revisions {
  loader: Loader;
  head: DesiredFleet;
  base: DesiredFleet;
  fleet: Fleet;
}

const UNSEEN =
  "This plan takes the base revision for what is live. It cannot see hand edits, other owners, or what pods use. The diff command does.";

export async function planOffline(
  loader: Loader,
  head: DesiredFleet,
  base: DesiredFleet,
  now = new Date(),
): Promise<OfflinePlan> {
  const result: OfflinePlan = { changes: [], pools: [], held: [], waiting: [], unplanned: [], kept: [], notes: [] };
  const { fleet } = head;
  if (!fleet) return result;
  const revisions = { loader, head, base, fleet };
  const holders = lazy(() => holdersInBase(revisions));
  for (const [name, target] of head.targets) {
    if (!canBePlanned(target)) {
      result.unplanned.push(name);
      continue;
    }
    const before = counterpartIn(base, target.config, fleet);
    const { stops, kept } = await playMerge({
      ...revisions,
      target,
      before,
      earlierGlobs: before && base.fleet ? globApprovals({ fleet: base.fleet, target: before.config }) : [],
      history: createHistory(loader, async () => base)(target.config, fleet),
      reportedHolders: async (identity) => holders().get(identity) ?? [],
    });
    result.changes.push(...changesBetween(loader, name, withoutKept(before, kept), withMembers(target.units())));
    result.pools.push(...poolsOf(target, before));
    result.kept.push(...kept.map((object) => ({ target: name, object })));
    for (const { action, id, reason, approval } of [...undeclaredRename(revisions, target, before), ...stops]) {
      if (action !== "wait") result.held.push({ target: name, object: id, reason, ...(approval && { approval }) });
    }
  }
  const changesByTarget = groupBy(result.changes, ({ target }) => target);
  result.waiting = fleet.targets.flatMap((target) => waitsOf(fleet, target, changesByTarget, now));
  result.notes = [...notesOnTargets(revisions), ...(result.changes.length > 0 ? [UNSEEN] : [])];
  return result;
}

/** An object that fails its schema belongs to no unit, so its machines would pass for removed. */
function canBePlanned(target: DesiredTarget): boolean {
  return isReadable(target) && !target.findings.some((found) => isError(found) && found.rule.startsWith("schema/"));
}

function poolsOf(target: DesiredTarget, before: DesiredTarget | undefined): OfflinePlan["pools"] {
  const wasClaimable = new Set(before?.pools().flatMap(({ claimable }) => claimable));
  return target.pools().map(({ claimable, ...pool }) => ({
    target: target.config.name,
    ...pool,
    becomeClaimable: claimable.filter((name) => !wasClaimable.has(name)),
  }));
}

function withoutKept(before: DesiredTarget | undefined, kept: readonly string[]): DesiredUnits {
  const isKept = new Set(kept);
  const units: Unit[] = [];
  for (const unit of before?.units() ?? []) {
    const [root, ...others] = unit.members;
    if (!isKept.has(root.id)) units.push({ ...unit, members: [root, ...others.filter(({ id }) => !isKept.has(id))] });
  }
  return withMembers(units);
}

/** Says which `formerNames` are missing, if the target's inventory would have a name that is no longer its own. */
function missingFormerNames(fleet: Fleet, config: TargetConfig, before: DesiredTarget | undefined): string | undefined {
  if (!before || before.units().length === 0) return undefined;
  const { fleet: oldFleet, name: oldName } = before.config;
  const missing: string[] = [];
  if (!namesOf(fleet).includes(oldFleet)) missing.push(`formerNames: [${quote(oldFleet)}] under spec`);
  if (!namesOf(config).includes(oldName)) missing.push(`formerNames: [${quote(oldName)}] to target ${config.name}`);
  return missing.length > 0 ? `Add ${missing.join(" and ")}, or run once with --adopt.` : undefined;
}

/** A base without settings has more likely never been synced, so that case gets only a note. */
function undeclaredRename(
  { base, fleet }: Revisions,
  { config }: DesiredTarget,
  before: DesiredTarget | undefined,
): Stop[] {
  const advice = base.snapshot.has(CONFIG_FILE) ? missingFormerNames(fleet, config, before) : undefined;
  if (!advice) return [];
  const reason = `The target or its fleet is renamed. The cluster's inventory has the old name, so nothing would be applied there. ${advice}`;
  return [{ action: "hold", id: CONFIG_FILE, reason }];
}

function notesOnTargets({ base, fleet }: Revisions): string[] {
  const notes: string[] = [];
  const continued = new Set<DesiredTarget | undefined>();
  for (const config of fleet.targets) {
    const before = counterpartIn(base, config, fleet);
    continued.add(before);
    const advice = base.snapshot.has(CONFIG_FILE) ? undefined : missingFormerNames(fleet, config, before);
    if (advice) notes.push(`If the base revision has been synced, target ${config.name} is renamed. ${advice}`);
    if (before && before.config.context !== config.context) {
      notes.push(
        `Target ${config.name} gets another context. If that is another cluster, the old one is left as it is, and clusters and servers are held on the new one.`,
      );
    }
  }
  for (const target of base.targets.values()) {
    if (continued.has(target) || !target.config.declared) continue;
    notes.push(
      `Target ${target.config.name} is no longer listed. Nothing on it is deleted, and nothing is watched any more.`,
    );
  }
  return notes;
}

/** The objects of the base revision that give up an identity, as their targets would report them after the merge. */
function holdersInBase({ loader: { traits }, head, base, fleet }: Revisions): Map<Identity, ReportedHolder[]> {
  const holders = new Map<Identity, ReportedHolder[]>();
  for (const before of base.targets.values()) {
    const now = [...head.targets.values()].find(({ config }) => counterpartIn(base, config, fleet) === before);
    const unitNames = new Map(before.units().flatMap(({ name, members }) => members.map(({ id }) => [id, name])));
    const remaining = new Set(now?.units().map(({ name }) => name));

    function holderOf(id: string): ReportedHolder {
      if (!now) return { target: before.config.name, id, state: "unmanaged" };
      const approval = { target: now.config.name, delete: unitNames.get(id) ?? id };
      const goesAhead = remaining.has(approval.delete) || isApproved(fleet, approval);
      return { target: approval.target, id, state: goesAhead ? "leaving" : "held", approval: approvalLine(approval) };
    }

    for (const { id, identity } of givenUp(identitiesInGit(before, traits), now, traits)) {
      remember(holders, identity, () => []).push(holderOf(id));
    }
  }
  return holders;
}

/** Stands in for the guard `rollout`, on a fleet where nothing is under way. */
function waitsOf(
  fleet: Fleet,
  target: TargetConfig,
  changesByTarget: ReadonlyMap<string, readonly Change[]>,
  now: Date,
): OfflinePlan["waiting"] {
  const changedEarlier = earlierStages(fleet.targets, target)
    .map(({ name }) => name)
    .filter((name) => changesByTarget.has(name));
  const stageWait =
    changedEarlier.length > 0
      ? `It waits until what changes on ${someOf(changedEarlier)} is ready, in an earlier stage.`
      : undefined;
  const candidates = (changesByTarget.get(target.name) ?? []).map(asCandidate);
  const waits = delays(candidates, { target, now, stageWait, inFlight: new Set(), failed: [], stuck: [] });
  return [...waits].map(([object, { reason, until }]) => ({
    target: target.name,
    object,
    reason,
    ...(until && { until: formatTime(until) }),
  }));
}

function asCandidate({ unit, machines, groups }: Change): Candidate {
  return {
    name: unit,
    byGit: true,
    removes: machines.removed > 0,
    replaces: machines.replaced > 0 || groups.some(({ upgradedInPlace }) => upgradedInPlace > 0),
  };
}
