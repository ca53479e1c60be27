// `fleetwright plan`: says what merging would do, from files alone. It takes the base revision for what is live.

import { type DesiredFleet, type DesiredTarget, isReadable } from "../desired/fleet.ts";
import type { Loader } from "../desired/load.ts";
import { type DesiredUnits, withMembers } from "../desired/units.ts";
import { groupBy } from "../lib/collections.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import { isReferenceOnly, kindOf, withMetadata } from "../lib/kube/object.ts";
import { someOf } from "../lib/text.ts";
import { formatTime } from "../lib/time.ts";
import type { Live } from "../model/backend.ts";
import { isError } from "../model/finding.ts";
import { earlierStages, type Fleet, type TargetConfig } from "../model/fleet.ts";
import { type Entry, INVENTORY_FORMAT, type Inventory } from "../model/inventory.ts";
import type { Change, OfflinePlan } from "../model/offline-plan.ts";
import { isStop } from "../model/step.ts";
import type { Unit } from "../model/unit.ts";
import { changesBetween } from "../plan/changes.ts";
import type { Guard } from "../plan/guard.ts";
import { globApprovals } from "../plan/guards/approvals.ts";
import { type Candidate, delays } from "../plan/guards/delays.ts";
import { GUARDS, NOT_FOR_OFFLINE, without } from "../plan/guards/index.ts";
import { type UnitChange, withReviews } from "../plan/guards/machines.ts";
import { createPlanInput, type PlanInput } from "../plan/input.ts";
import { planTarget } from "../plan/plan.ts";
import { createHistory } from "./history.ts";
import { createLookups } from "./lookups.ts";

/** Stands for the base revision's commit id. */
const BASE = "base";

/** No cluster is asked, so nothing is known about its kinds. */
const served = () => undefined;

interface Sides {
  loader: Loader;
  head: DesiredFleet;
  base: DesiredFleet;
  fleet: Fleet;
  target: DesiredTarget;
}

export async function planOffline(
  loader: Loader,
  head: DesiredFleet,
  base: DesiredFleet,
  now = new Date(),
): Promise<OfflinePlan> {
  const result: OfflinePlan = { changes: [], pools: [], held: [], waiting: [], unplanned: [] };
  const { fleet } = head;
  if (!fleet) return result;
  for (const [name, target] of head.targets) {
    if (!canBePlanned(target)) {
      result.unplanned.push(name);
      continue;
    }
    const before = base.targets.get(name);
    const isNowReference = (unit: string) => isReferenceOnly(target.manifests.get(unit)?.object);
    const oldUnits = (before?.units() ?? []).filter((unit) => !isNowReference(unit.name));
    const changes = changesBetween(loader, name, withMembers(oldUnits), withMembers(target.units()));
    result.changes.push(...changes);
    result.pools.push(...poolsOf(target, before));
    result.held.push(...(await holdsOf({ loader, head, base, fleet, target }, changes)));
  }
  const changesByTarget = groupBy(result.changes, ({ target }) => target);
  result.waiting = fleet.targets.flatMap((target) => waitsOf(fleet, target, changesByTarget, now));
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

/** Runs the daemon's own planner, on a target that holds exactly what the base revision wants. */
async function holdsOf(sides: Sides, changes: readonly Change[]): Promise<OfflinePlan["held"]> {
  const { loader, head, base, target } = sides;
  const { name } = target.config;
  const input = inputFor(sides);
  const history = createHistory(loader, name, async () => base);
  // Without the target at head, the baselines run no rules on a change: the loader has reported those as findings.
  const lookups = {
    ...createLookups(history, { commit: BASE, desired: head }, input, async () => []),
    baseline: (unit: Unit) => history.baseline(unit.name, BASE, undefined, served),
  };
  const { steps } = await planTarget(input, new Map(), lookups, [
    reviewOf(changes),
    ...without(GUARDS, NOT_FOR_OFFLINE),
  ]);
  return steps
    .filter(isStop)
    .filter(({ action }) => action !== "wait")
    .map(({ id, reason, approval }) => ({ target: name, object: id, reason, ...(approval && { approval }) }));
}

/** Stands in for the guard `machine-changes`. Offline there are no writes that would show which units have changed. */
function reviewOf(changes: readonly Change[]): Guard {
  const changed = new Set(changes.map(({ unit }) => unit));
  return {
    name: "machine-changes",
    scope: "unit",
    async apply(steps, input, lookups) {
      const unitChanges: UnitChange[] = [];
      for (const unit of input.units.filter(({ name }) => changed.has(name))) {
        unitChanges.push({ unit, writes: [], baselines: [await lookups.baseline(unit, BASE)] });
      }
      return withReviews(steps, input, unitChanges);
    },
  };
}

function inputFor({ loader, base, fleet, target }: Sides): PlanInput {
  const { config } = target;
  const atHead = withMembers(target.units());
  const atBase = withMembers(base.targets.get(config.name)?.units() ?? []);
  const header = {
    formatVersion: INVENTORY_FORMAT,
    fleet: fleet.name,
    target: config.name,
    revision: BASE,
    appliedRevision: BASE,
    approvals: base.fleet ? globApprovals({ fleet: base.fleet, target: config }) : [],
  } as const;
  return createPlanInput({
    ...atHead,
    fleet,
    target: config,
    providers: loader.providers,
    traits: loader.traits,
    inventory: { header, entries: entriesOf(atBase) },
    live: liveAfterEdits(atBase, atHead),
    now: new Date(0),
    adopt: false,
    formerUids: new Map(),
    isHealingOnly: false,
    stageWait: undefined,
    backoffs: new Map(),
    refusals: [],
  });
}

/** Each object's id serves as its UID. */
function entriesOf({ units }: DesiredUnits): Inventory["entries"] {
  const entries = new Map<string, Entry>();
  for (const { name: unit, provider, members } of units) {
    for (const { id, object, file } of members) {
      entries.set(id, { id, apiVersion: object.apiVersion, unit, provider, file, uid: id });
    }
  }
  return entries;
}

/** The base's objects with the edits already applied, so that what an edited object no longer refers to is free. */
function liveAfterEdits(atBase: DesiredUnits, atHead: DesiredUnits): Live {
  const objects = new Map<string, KubeObject>();
  for (const [id, old] of atBase.desired) {
    const { object } = atHead.desired.get(id) ?? old;
    objects.set(id, withMetadata(object, { uid: id }));
  }
  const byKind = groupBy(objects.values(), kindOf);
  return {
    get(id) {
      const object = objects.get(id);
      return object ? { state: "present", object } : { state: "absent" };
    },
    list: (kind) => byKind.get(kind) ?? [],
    served,
  };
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
