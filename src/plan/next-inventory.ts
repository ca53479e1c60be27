// Works out the inventory that must be stored before a plan's writes run, so that a crash half-way orphans nothing.

import { edited } from "../lib/edited-map.ts";
import { sameJson } from "../lib/json.ts";
import { presentObject } from "../model/backend.ts";
import { type Entry, INVENTORY_FORMAT, type Inventory, type InventoryHeader } from "../model/inventory.ts";
import { isDriftCorrection, isStop, type Step, type Write } from "../model/step.ts";
import type { Member } from "../model/unit.ts";
import { type ObjectDiff, ourFields } from "./diff.ts";
import { managedElsewhere } from "./guards/ownership.ts";
import { examinedMembers, knownIds, type PlanInput, revisionOf, unwantedEntries } from "./input.ts";
import { leftoversOf } from "./leftovers.ts";
import { outcomeOf } from "./one-off.ts";
import type { Plan } from "./plan.ts";
import { globApprovals } from "./protection.ts";
import { stepsById } from "./steps.ts";

/** An entry before it is stored. Its `revision` is always written out, and an absent field may be undefined. */
type Draft = { [Field in keyof Entry]: Entry[Field] | undefined } & { revision: string };

export interface Intent {
  plan: Plan;
  /** The writes that are about to run. */
  writes: readonly Write[];
  /** The commit that is being applied. Undefined while only drift from earlier commits is corrected. */
  commit: string | undefined;
}

/** What the plan does to one object. */
interface ObjectState {
  old: Entry | undefined;
  /** The commit that the object was last applied from. */
  appliedFrom: string | undefined;
  step: Step | undefined;
  /** The step is a write that is about to run. */
  runs: boolean;
}

/** If nothing has changed, this returns the very inventory that was loaded, so that the caller need not save it. */
export function nextInventory(input: PlanInput, intent: Intent): Inventory | undefined {
  const { inventory, desired } = input;
  const { plan, writes, commit } = intent;
  const revision = commit ?? inventory?.header.revision;
  if (revision === undefined) return inventory;
  const steps = stepsById(plan.steps);
  const running = new Set<Step | undefined>(writes);
  const forgotten = new Set(plan.forget);

  function draftOf(id: string, old: Entry | undefined): Draft | undefined {
    const step = steps.get(id);
    const appliedFrom = old && inventory && revisionOf(old, inventory);
    const state = { old, appliedFrom, step, runs: running.has(step) };
    const member = desired.get(id);
    if (member) return desiredEntry(input, intent, member, state);
    return forgotten.has(id) && commit !== undefined ? undefined : leavingEntry(intent, state);
  }

  const edits = new Map<string, Entry | undefined>();
  for (const id of idsToRecord(input, plan)) {
    const old = inventory?.entries.get(id);
    const draft = draftOf(id, old);
    const entry = draft && toStored(draft, old, revision);
    if (entry !== old) edits.set(id, entry);
  }
  const header = nextHeader(input, intent, revision);
  // Storing the inventory again repairs its missing parts.
  const isSame = edits.size === 0 && !inventory?.missingParts && sameJson(header, inventory?.header);
  return isSame ? inventory : { header, entries: edited(inventory?.entries ?? new Map(), edits) };
}

/** A write to one unit may start the rollout of another, whose entries then say so. */
function idsToRecord(input: PlanInput, { rolling, steps }: Plan): Set<string> {
  if (!input.changedUnits) return knownIds(input);
  const members = [...examinedMembers(input), ...unwantedEntries(input), ...steps].map(({ id }) => id);
  return new Set([...members, ...[...rolling.keys()].flatMap(input.membersOf)]);
}

/** An object that was not looked at is as its entry says. */
function asRecorded(entry: Entry | undefined): ObjectDiff | undefined {
  return entry && { uid: entry.uid, ...(entry.settled && { digests: entry.settled }) };
}

function desiredEntry(
  input: PlanInput,
  { plan, commit }: Intent,
  member: Member,
  state: ObjectState,
): Draft | undefined {
  const { id } = member;
  const { unit, provider } = input.unitOf(id);
  const diff = plan.diffs.get(id) ?? asRecorded(state.old);
  const leftovers = leftoversOf(input, id, !state.step || state.runs ? diff?.leftovers : []);
  const inSync: Draft = {
    id,
    apiVersion: member.object.apiVersion,
    file: member.file,
    unit,
    provider,
    policy: input.desiredUnit(unit)?.policy,
    rolling: plan.rolling.get(unit)?.rolling,
    startsBy: plan.rolling.get(unit)?.startsBy,
    startedAt: plan.rolling.get(unit)?.startedAt,
    readyAt: plan.rolling.get(unit)?.readyAt,
    existedBefore: state.old?.uid ? state.old.existedBefore : (state.old?.existedBefore ?? diff?.existedBefore),
    revision: commit ?? state.appliedFrom ?? "",
    uid: diff?.uid || undefined,
    settled: diff?.digests,
    leftovers: leftovers.length > 0 ? leftovers.map((keys) => [...keys]) : undefined,
    finished: state.runs && state.step?.action !== "update" ? undefined : outcomeOf(input, id),
  };
  if (!state.step) return inSync;
  // If it stayed out of the inventory while it is stopped, git could drop it and leave it live unnoticed.
  if (!state.old && wasOursBefore(input, id)) return { ...inSync, settled: undefined };
  return outOfSyncEntry(inSync, state.step, state);
}

/** After the loss of the inventory, our field manager still shows which objects we have applied. */
function wasOursBefore(input: PlanInput, id: string): boolean {
  const live = presentObject(input.live.get(id));
  return live !== undefined && ourFields(live) !== undefined && !managedElsewhere(input, id, live);
}

/** The entry of a desired object that has a step. Until that step has run, the object keeps its earlier commit. */
function outOfSyncEntry(inSync: Draft, step: Step, { old, appliedFrom, runs }: ObjectState): Draft | undefined {
  // Correcting drift brings the object back to what the digests already describe.
  if (step.action === "update" && step.cause === "drift" && old?.settled) return { ...inSync, settled: old.settled };

  const revision = appliedFrom ?? inSync.revision;
  // A blocked object enters the inventory too, so that it can be pruned with its unit later.
  // A member that someone else made does not: its root may never become ours, and it must not go without that.
  const isForeignMember = inSync.existedBefore && inSync.unit !== inSync.id;
  const isNewAndBlocked = !old && step.action === "block" && !isForeignMember;
  if (runs || isNewAndBlocked) return { ...inSync, settled: undefined, revision };
  if (!old) return undefined;

  // The object may be back in git after we began to delete it. `started` tells that from an object that vanished.
  const removal = old.removal?.started && { started: old.removal.started };
  return { ...inSync, uid: old.uid, settled: old.settled, removal, revision, policy: inSync.policy ?? old.policy };
}

/** The entry of an object that git no longer has. */
function leavingEntry({ plan, commit }: Intent, { old, appliedFrom, runs }: ObjectState): Draft | undefined {
  if (!old) return undefined;
  const unchanged = { ...old, revision: appliedFrom ?? "" };
  if (commit === undefined) return unchanged;
  const removal = { ...(plan.removals.get(old.id) ?? old.removal) };
  if (runs) removal.started = true;
  return { ...unchanged, removal };
}

/** An entry leaves out a revision that equals the header's, so that a commit rewrites only the shards that it affects. */
function toStored(draft: Draft, old: Entry | undefined, headerRevision: string): Entry {
  const revision = draft.revision === headerRevision ? undefined : draft.revision;
  if (old && old.revision === revision && isSameButForRevision(old, draft)) return old;
  const fields = Object.entries({ ...draft, revision }).filter(([, value]) => value !== undefined);
  return Object.fromEntries(fields) as Entry;
}

const PLAIN_FIELDS = [
  "apiVersion",
  "unit",
  "provider",
  "file",
  "uid",
  "rolling",
  "startsBy",
  "startedAt",
  "readyAt",
  "existedBefore",
  "finished",
] as const;

function isSameButForRevision(a: Entry, b: Draft): boolean {
  return (
    a.settled?.desired === b.settled?.desired &&
    a.settled?.live === b.settled?.live &&
    PLAIN_FIELDS.every((field) => a[field] === b[field]) &&
    sameJson(a.removal, b.removal) &&
    sameJson(a.leftovers, b.leftovers) &&
    sameJson(a.policy, b.policy)
  );
}

function nextHeader(input: PlanInput, { plan, commit }: Intent, revision: string): InventoryHeader {
  const old = input.inventory?.header;
  if (old && commit === undefined) return old;
  const isOnlyDriftLeft = plan.steps.every((step) => (isStop(step) ? step.isDrift : isDriftCorrection(step)));
  return {
    formatVersion: INVENTORY_FORMAT,
    fleet: input.fleet.name,
    target: input.target.name,
    revision,
    appliedRevision: isOnlyDriftLeft ? revision : (old?.appliedRevision ?? null),
    approvals: globApprovals(input),
  };
}

/** Records the objects that have just been applied, so that an edit a moment later already counts as drift. */
export function withApplied(
  inventory: Inventory | undefined,
  applied: ReadonlyMap<string, ObjectDiff>,
  isHealingOnly: boolean,
): Inventory | undefined {
  if (!inventory || applied.size === 0) return inventory;
  const edits = new Map<string, Entry>();
  for (const [id, { uid, digests }] of applied) {
    const old = inventory.entries.get(id);
    if (!old || !uid || !digests) continue;
    const revision = isHealingOnly ? revisionOf(old, inventory) : inventory.header.revision;
    const entry = toStored({ ...old, uid, settled: digests, revision }, old, inventory.header.revision);
    if (entry !== old) edits.set(id, entry);
  }
  return edits.size === 0 ? inventory : { ...inventory, entries: edited(inventory.entries, edits) };
}
