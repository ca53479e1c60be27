import { type DesiredFleet, type DesiredTarget, isReadable, type Loader } from "../desired/load.ts";
import { type DesiredUnits, withMembers } from "../desired/units.ts";
import { groupBy } from "../lib/collections.ts";
import { sameJson } from "../lib/json.ts";
import { isReferenceOnly, kindOf, withMetadata } from "../lib/kube/object.ts";
import { someOf } from "../lib/text.ts";
import { formatTime } from "../lib/time.ts";
import type { Live } from "../model/backend.ts";
import { isError } from "../model/finding.ts";
import type { Fleet } from "../model/fleet.ts";
import { earlierStages } from "../model/fleet.ts";
import { type Entry, INVENTORY_FORMAT, type Inventory } from "../model/inventory.ts";
import { impactOf, totalOf } from "../model/machines.ts";
import type { Action, Change, OfflinePlan } from "../model/offline-plan.ts";
import { isStop } from "../model/step.ts";
import type { Member, Unit } from "../model/unit.ts";
import { fieldChanges } from "../plan/diff.ts";
import { globApprovals } from "../plan/guards/approvals.ts";
import { delays } from "../plan/guards/delays.ts";
import { review } from "../plan/guards/machines.ts";
import type { PlanInput } from "../plan/input.ts";
import { makePlan, type ObjectDiff } from "../plan/plan.ts";
import { createHistory, removalHistory } from "./history.ts";

const BASE = "base";
const served = () => undefined;

/** What merging would do, from files alone. It takes the base revision for what is live. */
export async function planOffline(
  loader: Loader,
  head: DesiredFleet,
  base: DesiredFleet,
  now = new Date(),
): Promise<OfflinePlan> {
  const result: OfflinePlan = { changes: [], pools: [], held: [], waiting: [], unplanned: [] };
  for (const [name, target] of head.targets) {
    const before = base.targets.get(name);
    // An object with a wrong shape belongs to no unit, and its machines would pass for removed.
    if (
      !head.fleet ||
      !isReadable(target) ||
      target.findings.some((found) => isError(found) && found.rule.startsWith("schema/"))
    ) {
      result.unplanned.push(name);
      continue;
    }
    const olds = (before?.units() ?? []).filter((unit) => !isReferenceOnly(target.manifests.get(unit.name)?.object));
    const changes = changesBetween(loader, name, olds, target.units());
    result.changes.push(...changes);
    result.pools.push(...poolsOf(target, before));
    result.held.push(...(await holdsOf({ loader, head, base, fleet: head.fleet, target }, changes)));
  }
  return { ...result, waiting: head.fleet ? waitsOf(head.fleet, result.changes, now) : [] };
}

function waitsOf(fleet: Fleet, changes: readonly Change[], now: Date): OfflinePlan["waiting"] {
  const byTarget = groupBy(changes, ({ target }) => target);
  return fleet.targets.flatMap((target) => {
    const earlier = earlierStages(fleet, target).filter(({ name }) => byTarget.has(name));
    const gate =
      earlier.length > 0
        ? `It waits until what changes on ${someOf(earlier.map(({ name }) => name))} is ready, in an earlier stage.`
        : undefined;
    const candidates = (byTarget.get(target.name) ?? []).map(({ unit, machines, groups }) => ({
      name: unit,
      byGit: true,
      removes: machines.removed > 0,
      replaces: machines.replaced > 0 || groups.some(({ upgradedInPlace }) => upgradedInPlace > 0),
    }));
    const waits = delays(candidates, { target, now, gate, inFlight: new Set(), failed: [], stuck: [] });
    return [...waits].map(([object, { reason, until }]) => ({
      target: target.name,
      object,
      reason,
      ...(until && { until: formatTime(until) }),
    }));
  });
}

function changesBetween(
  { traits, providers }: Loader,
  target: string,
  before: readonly Unit[],
  after: readonly Unit[],
): Change[] {
  const [was, is] = [withMembers(before).desired, withMembers(after).desired];
  const [olds, news] = [before, after].map((units) => new Map(units.map((unit) => [unit.name, unit])));

  const successors = new Map(after.flatMap(({ name, succeeds = [] }) => succeeds.map((old) => [old, name])));

  function objectsOf(old: Unit | undefined, unit: Unit | undefined): Change["objects"] {
    const written = (unit?.members ?? []).flatMap(({ id, object }): Change["objects"] => {
      const then = was.get(id)?.object;
      if (!then) return [{ object: id, action: "create" }];
      if (then === object || sameJson(traits.normalize(then), traits.normalize(object))) return [];
      const sides = [was, is].flatMap((side) => side.get(id) ?? []);
      const changes = fieldChanges(object, then, {
        secret: sides.flatMap(traits.secretFields),
        hidesAll: sides.some(({ encryptedFields }) => encryptedFields?.length),
      });
      const fields = changes.map(({ path, live: from, desired: to }) => ({
        path,
        ...(from !== undefined && { from }),
        ...(to !== undefined && { to }),
      }));
      return [{ object: id, action: "update", fields }];
    });
    return [
      ...written,
      ...(old?.members ?? [])
        .filter(({ id }) => !is.has(id))
        .map(({ id }) => ({ object: id, action: "delete" as const })),
    ];
  }

  return [...new Set([...after, ...before].map(({ name }) => name))].flatMap((name) => {
    const [old, unit] = [olds?.get(name), news?.get(name)];
    const objects = objectsOf(old, unit);
    // A root that has only joined another unit loses no machine.
    const groups = unit || !is.has(name) ? impactOf(old?.machines?.() ?? [], unit?.machines?.() ?? []) : [];
    if (objects.length + groups.length === 0) return [];
    const action = actionOn(was.has(name) || old !== undefined, is.has(name) || unit !== undefined);
    const permissions =
      (unit && providers.find((each) => each.name === unit.provider)?.newPermissions?.(unit, before)) ?? [];
    const reasons = action === "update" ? [...new Set(groups.flatMap((group) => group.reasons))] : [];
    return {
      target,
      unit: name,
      action,
      ...(successors.has(name) && { replacedBy: successors.get(name) as string }),
      machines: totalOf(groups),
      reasons: [...reasons, ...permissions],
      permissions,
      groups,
      objects,
    } as const;
  });
}

function actionOn(existed: boolean, exists: boolean): Action {
  if (existed === exists) return "update";
  return exists ? "create" : "delete";
}

function poolsOf(target: DesiredTarget, before: DesiredTarget | undefined): OfflinePlan["pools"] {
  const known = new Set(before?.pools().flatMap(({ claimable }) => claimable));
  return target.pools().map(({ claimable, ...pool }) => ({
    target: target.config.name,
    ...pool,
    becomeClaimable: claimable.filter((name) => !known.has(name)),
  }));
}

interface Sides {
  loader: Loader;
  head: DesiredFleet;
  base: DesiredFleet;
  fleet: Fleet;
  target: DesiredTarget;
}

/** Runs the daemon's own guards, so that the two cannot disagree. */
async function holdsOf(
  { loader, head, base, fleet, target }: Sides,
  changes: readonly Change[],
): Promise<OfflinePlan["held"]> {
  const { config } = target;
  const history = createHistory(loader, config.name, async () => base);
  const [now, then] = [withMembers(target.units()), withMembers(base.targets.get(config.name)?.units() ?? [])];
  const approvals = base.fleet ? globApprovals({ fleet: base.fleet, target: config }) : [];
  const header = {
    formatVersion: INVENTORY_FORMAT,
    fleet: fleet.name,
    target: config.name,
    revision: BASE,
    appliedRevision: BASE,
    approvals,
  } as const;
  const inventory: Inventory = { header, entries: new Map(entriesOf(then).map((entry) => [entry.id, entry])) };
  const { providers, traits } = loader;
  // As things stand once the edits are applied: what an edited object no longer refers to is then free.
  const live = liveAs([...then.desired.values()].map((member) => now.desired.get(member.id) ?? member));
  const input: PlanInput = {
    ...now,
    fleet,
    target: config,
    providers,
    traits,
    inventory,
    live,
    now: new Date(0),
    adopt: false,
    formerUids: new Map(),
  };

  const baselineAt = (unit: Unit) => history.baseline(unit.name, BASE, undefined, served);
  const changed = new Set(changes.map(({ unit }) => unit));
  const diffs = new Map<string, ObjectDiff>();
  for (const unit of now.units.filter(({ name }) => changed.has(name))) {
    const step = review(input, unit, [], [await baselineAt(unit)]);
    if (step) diffs.set(step.id, { step });
  }
  const { steps } = makePlan(input, diffs, await removalHistory({ history, head, commit: BASE }, input, baselineAt));
  const held = steps.filter(isStop).filter(({ action }) => action !== "wait");
  return held.map(({ id, reason, approval }) => ({
    target: config.name,
    object: id,
    reason,
    ...(approval && { approval }),
  }));
}

function entriesOf({ units }: DesiredUnits): Entry[] {
  return units.flatMap(({ name, provider, members }) =>
    members.map(({ id, object, file }) => ({ id, apiVersion: object.apiVersion, unit: name, provider, file, uid: id })),
  );
}

function liveAs(members: readonly Member[]): Live {
  const objects = new Map(members.map(({ id, object }) => [id, withMetadata(object, { uid: id })]));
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
