// Plays a merge on an imagined target that holds exactly what was last applied. The planner is the daemon's own.

import type { DesiredFleet, DesiredTarget } from "../desired/fleet.ts";
import type { Loader } from "../desired/load.ts";
import { withMembers } from "../desired/units.ts";
import { groupBy, lazy } from "../lib/collections.ts";
import { sameJson } from "../lib/json.ts";
import { fieldsOf } from "../lib/kube/managed-fields.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import { FIELD_MANAGER, idOf, isInside, kindOf, withMetadata } from "../lib/kube/object.ts";
import type { Live } from "../model/backend.ts";
import { presentObject } from "../model/backend.ts";
import type { Fleet } from "../model/fleet.ts";
import type { Entry, Inventory, InventoryHeader } from "../model/inventory.ts";
import { INVENTORY_FORMAT } from "../model/inventory.ts";
import { isCreateOnly } from "../model/marks.ts";
import type { Step, Stop, Update } from "../model/step.ts";
import { isApply, isStop, isWrite } from "../model/step.ts";
import type { Member } from "../model/unit.ts";
import type { DesiredUnits } from "../model/unit-index.ts";
import type { ObjectDiff } from "../plan/diff.ts";
import { compare, difference, objectToSend } from "../plan/diff.ts";
import { fieldRules } from "../plan/field-rules.ts";
import { GUARDS, NOT_FOR_OFFLINE, without } from "../plan/guards/index.ts";
import type { PlanInput } from "../plan/input.ts";
import { createPlanInput } from "../plan/input.ts";
import type { Lookups } from "../plan/lookups.ts";
import { planTarget } from "../plan/plan.ts";
import { MOST_ROUNDS } from "./context.ts";
import type { History } from "./history.ts";
import { createLookups } from "./lookups.ts";
import { type AppliedTarget, BASE } from "./offline-applied.ts";

export interface OfflineTarget {
  loader: Loader;
  head: DesiredFleet;
  fleet: Fleet;
  target: DesiredTarget;
  applied: AppliedTarget;
  /** The glob approvals that the target has in the base revision. */
  earlierGlobs: string[];
  history: History;
  reportedHolders: Lookups["reportedHolders"];
}

export type UnitStop = Stop & { unit: string };

export interface OfflineOutcome {
  /** The stops that time alone does not end. */
  holds: readonly UnitStop[];
  /** The objects that git drops, and that stay live because they are marked so. */
  kept: readonly string[];
}

/** No cluster is asked, so nothing is known about its kinds. */
const served = () => undefined;

/** Every write succeeds at once here, and no controller acts. */
export async function playMerge(offline: OfflineTarget): Promise<OfflineOutcome> {
  const atStart = withMembers(offline.applied.units);
  const atHead = withMembers(offline.target.units());
  const objects = new Map([...atStart.desired].map(([id, { object }]) => [id, asLive(offline, id, object)]));
  let entries = entriesOf(offline.applied);
  const unwritten = new Set(
    [...atHead.desired.keys()].filter((id) => !isUnchanged(atStart.desired.get(id), atHead.desired.get(id))),
  );
  const kept: string[] = [];

  for (let round = 1; ; round++) {
    const input = inputFor(offline, atHead, objects, entries);
    const plan = await planTarget(
      input,
      diffsOf(offline, input, unwritten),
      lookupsFor(offline, input, objects),
      without(GUARDS, NOT_FOR_OFFLINE),
    );
    kept.push(...plan.forget.filter((id) => objects.has(id)));
    // The planner reuses its work for the very same entries, so they are never changed in place.
    entries = new Map(entries);
    for (const id of plan.forget) entries.delete(id);
    const writes = plan.steps.filter(isWrite);
    if (writes.length === 0 || round === MOST_ROUNDS) return { holds: holdsIn(plan.steps, input), kept };
    for (const write of writes) {
      unwritten.delete(write.id);
      if (isApply(write)) objects.set(write.id, asLive(offline, write.id, write.object));
      else objects.delete(write.id);
    }
  }
}

function holdsIn(steps: readonly Step[], input: PlanInput): UnitStop[] {
  const holds = steps.filter(isStop).filter(({ action }) => action !== "wait");
  return holds.map((stop) => ({ ...stop, unit: input.unitOf(stop.id).unit }));
}

function isUnchanged(before: Member | undefined, now: Member | undefined): boolean {
  return before?.object === now?.object || sameJson(before?.object, now?.object);
}

/** Each object's id serves as its UID. */
function asLive({ loader, applied }: OfflineTarget, id: string, object: KubeObject): KubeObject {
  const details = applied.reported.get(id)?.details;
  const reported = details && loader.traits.of(kindOf(object)).asReported?.(object, details);
  const live = withMetadata(reported ?? object, { uid: id });
  // Only the few objects that change are asked for their fields.
  const get = lazy(() => [{ manager: FIELD_MANAGER, operation: "Apply", fieldsV1: fieldsOf(object) }]);
  Object.defineProperty(live.metadata, "managedFields", { get, enumerable: true, configurable: true });
  return live;
}

function entriesOf({ units, commitOf }: AppliedTarget): Map<string, Entry> {
  const entries = new Map<string, Entry>();
  const settled = { desired: BASE, live: BASE };
  for (const { name: unit, provider, members, policy } of units) {
    for (const { id, object, file } of members) {
      entries.set(id, {
        id,
        apiVersion: object.apiVersion,
        unit,
        provider,
        file,
        uid: id,
        settled,
        revision: commitOf(unit),
        ...(policy && { policy }),
      });
    }
  }
  return entries;
}

function inputFor(
  { loader, fleet, target, earlierGlobs }: OfflineTarget,
  atHead: DesiredUnits,
  objects: ReadonlyMap<string, KubeObject>,
  entries: Inventory["entries"],
): PlanInput {
  const { config } = target;
  const header: InventoryHeader = {
    formatVersion: INVENTORY_FORMAT,
    fleet: fleet.name,
    target: config.name,
    revision: BASE,
    appliedRevision: BASE,
    approvals: earlierGlobs,
  };
  return createPlanInput({
    ...atHead,
    fleet,
    target: config,
    providers: loader.providers,
    traits: loader.traits,
    inventory: { header, entries },
    live: liveFrom(objects),
    now: new Date(0),
    adopt: false,
    formerUids: new Map(),
    isHealingOnly: false,
    isReadOnly: false,
    stageWait: undefined,
    backoffs: new Map(),
    refusals: [],
  });
}

function liveFrom(objects: ReadonlyMap<string, KubeObject>): Live {
  const byKind = lazy(() => groupBy(objects.values(), kindOf));
  return {
    get(id) {
      const object = objects.get(id);
      return object ? { state: "present", object } : { state: "absent" };
    },
    list: (kind) => byKind().get(kind) ?? [],
    kinds: () => [...byKind().keys()],
    served,
  };
}

/** What is sent also serves as the result of the dry run. */
function diffsOf(offline: OfflineTarget, input: PlanInput, unwritten: ReadonlySet<string>): Map<string, ObjectDiff> {
  const rulesOf = fieldRules(input);
  const diffs = new Map<string, ObjectDiff>();
  for (const member of [...input.desired.values()].filter(({ id }) => unwritten.has(id))) {
    const { id } = member;
    const live = presentObject(input.live.get(id));
    if (!live) {
      diffs.set(id, { step: { action: "create", id, object: member.object, cause: "git" } });
    } else if (!isCreateOnly(member.object)) {
      const comparison = compare(member.object, live, rulesOf(member));
      const { object, unclearLists } = objectToSend(comparison);
      const { predicted, fields } = difference(comparison, asLive(offline, id, object));
      const step: Update = {
        action: "update",
        id,
        object,
        live,
        predicted,
        fields,
        cause: "git",
        exact: false,
        unclearLists,
      };
      diffs.set(id, { step, uid: id, digests: comparison.digests });
    }
  }
  return diffs;
}

function lookupsFor(
  { history, head, reportedHolders }: OfflineTarget,
  input: PlanInput,
  objects: ReadonlyMap<string, KubeObject>,
): Lookups {
  const lookups = createLookups(input, {
    history,
    head: { commit: BASE, desired: head },
    // A glob approval that the base does not have arrives with this very merge.
    async *earlierCommits() {},
    contents: async (container) => [...objects.values()].filter((object) => isInside(container, idOf(object))),
    list: async () => [],
    reportedHolders,
  });
  // The loader has run the rules on the change, and has reported their findings.
  return {
    ...lookups,
    baseline: (unit, commit) => history.baseline(unit.name, commit, undefined, served),
    errorsAgainstLive: () => [],
  };
}
