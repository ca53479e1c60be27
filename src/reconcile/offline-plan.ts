// `fleetwright plan`: says what merging would do, from git alone. What is live is told by the status branch, or the base.

import { counterpartIn, type DesiredFleet, type DesiredTarget, isReadable } from "../desired/fleet.ts";
import type { Loader } from "../desired/load.ts";
import { lazy, remember } from "../lib/collections.ts";
import { approvalLine, isApproved } from "../model/approvals.ts";
import { isError } from "../model/finding.ts";
import { CONFIG_FILE } from "../model/fleet.ts";
import type { Identity } from "../model/identity.ts";
import type { Hold, OfflinePlan } from "../model/offline-plan.ts";
import type { ReportedHolder } from "../plan/lookups.ts";
import { planMerge, type Revisions, type TargetMerge } from "./offline-merge.ts";
import { missingFormerNames, notesOf } from "./offline-notes.ts";
import type { Reports } from "./offline-reports.ts";
import { rolloutOf, waitsOf } from "./offline-waits.ts";
import { givenUp, identitiesInGit } from "./reported-holders.ts";

export interface PlanOptions {
  now?: Date;
  /** The status branch. `head` must then be loaded with `judgeFromApplied`. */
  reports?: Reports | undefined;
}

export async function planOffline(
  loader: Loader,
  head: DesiredFleet,
  base: DesiredFleet,
  { now = new Date(), reports }: PlanOptions = {},
): Promise<OfflinePlan> {
  const { fleet = loader.defaultFleet } = head;
  const holders = lazy(() => holdersInBase(revisions));
  const revisions: Revisions = {
    loader,
    head,
    base,
    fleet,
    reports,
    reportedHolders: async (identity) => holders().get(identity) ?? [],
  };
  // A cluster that gets nothing is planned only if it got something before.
  const targets = [...head.targets.values()].filter(
    ({ config }) => !config.parent?.getsNothing || base.targets.get(config.name)?.units().length,
  );
  const merges: TargetMerge[] = [];
  for (const target of targets.filter(canBePlanned)) merges.push(await planMerge(revisions, target));
  const schedule = { fleet, now, workloads: new Map(merges.map((merge) => [merge.config.name, merge])) };
  return {
    changes: merges.flatMap(({ changes }) => changes),
    pools: merges.flatMap(({ target, applied }) => poolsOf(target, applied.before)),
    held: merges
      .filter(({ config }) => !config.isCheckedOnly)
      .flatMap((merge) => [...undeclaredRename(revisions, merge), ...holdsOf(merge)]),
    waiting: merges.flatMap((merge) => waitsOf(merge, schedule)),
    rollouts: merges.flatMap((merge) => rolloutOf(merge, schedule) ?? []),
    cancelled: merges.flatMap(({ cancelled }) => cancelled),
    mustPin: merges.flatMap(({ pins }) => pins),
    alreadyMerged: merges.flatMap(({ earlier }) => earlier),
    unplanned: targets.filter((target) => !canBePlanned(target)).map(({ config }) => config.name),
    kept: merges.flatMap(({ config, kept }) => kept.map((object) => ({ target: config.name, object }))),
    notes: head.fleet ? notesOf(revisions, merges) : [],
    ...(reports && { status: { ref: reports.ref, revision: reports.revision } }),
  };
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

function holdsOf({ config, holds }: TargetMerge): Hold[] {
  return holds.map(({ id, unit, reason, approval }) => ({
    target: config.name,
    object: id,
    unit,
    reason,
    ...(approval && { approval }),
  }));
}

/** A base without settings has more likely never been synced, so that case gets only a note. */
function undeclaredRename({ base, fleet }: Revisions, { config, applied }: TargetMerge): Hold[] {
  const advice = base.snapshot.has(CONFIG_FILE) ? missingFormerNames(fleet, config, applied.before) : undefined;
  if (!advice) return [];
  const reason = `The target or its fleet is renamed. The cluster's inventory has the old name, so nothing would be applied there. ${advice}`;
  return [{ target: config.name, object: CONFIG_FILE, unit: CONFIG_FILE, reason }];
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
