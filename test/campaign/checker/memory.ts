// What the checker remembers about one management cluster from one sync to the next.

import { load } from "js-yaml";
import { approvalsOf } from "./approvals.ts";
import { isBuiltDifferently, isSettled, machineGroups } from "./machines.ts";
import { isRunning } from "./objects.ts";
import { isAsWanted } from "./wanted.ts";

export function createMemory() {
  return {
    /** The UIDs of the objects that fleetwright created. Any other object was there before it. */
    created: new Set(),
    /** The UIDs of the objects that git had while a sync ran with `--adopt`. */
    adopted: new Set(),
    /** By id, the objects that it has taken charge of: their `uid`, and whether the inventory or the status knows. */
    managed: new Map(),
    /** The UIDs that it has applied, or has found equal to git, since the inventory began. */
    applied: new Set(),
    /** Those that it had applied when an inventory was lost. */
    appliedBeforeLoss: new Set(),
    /** By object id or group key, the commits that it may count as last applied, oldest first. */
    baselines: new Map(),
    /** By id, the newest commit that wanted the object. */
    lastWanted: new Map(),
    /** The clusters whose machines it began to replace, and that have not been ready since. */
    underWay: new Set(),
    /** Every approval that a report has offered, with what was wanted and what was live at that time. */
    offers: [],
    /** By glob approval, the first commit in which it was seen. */
    globArrivals: new Map(),
    /** By id, the commit at which the last sync's write of the object was refused. */
    refusedAt: new Map(),
  };
}

/** `what` is `inventory` or `status`. An object that neither knows any longer cannot be accounted for. */
export function forget(memory, what) {
  for (const [id, entry] of memory.managed) {
    entry.knownTo.delete(what);
    if (entry.knownTo.size === 0) memory.managed.delete(id);
  }
  if (what === "status") {
    memory.refusedAt.clear();
    return;
  }
  for (const uid of memory.applied) memory.appliedBeforeLoss.add(uid);
  memory.applied.clear();
  memory.underWay.clear();
  memory.globArrivals.clear();
}

export function noteStart({ memory, wanted, before, isBroken, sync }) {
  for (const id of memory.underWay) {
    if (!isRunning(before.get(id)) || isSettled(before.get(id))) memory.underWay.delete(id);
  }
  if (isBroken) return;
  for (const id of wanted.objects.keys()) memory.lastWanted.set(id, wanted);
  for (const [id, { metadata }] of sync.adopt ? before : []) {
    if (wanted.objects.has(id)) memory.adopted.add(metadata.uid);
  }
  const globs = approvalsOf(wanted).flatMap((approval) => (approval.delete?.includes("*") ? [approval.delete] : []));
  memory.globArrivals = new Map(globs.map((glob) => [glob, memory.globArrivals.get(glob) ?? wanted]));
}

export function noteEnd(view) {
  const { memory, wanted, status, after } = view;
  for (const write of view.writes) noteWrite(memory, write);
  for (const { knownTo } of memory.managed.values()) knownTo.add("status");
  for (const { object, reason, approval } of status.held.concat(status.waiting, status.failed)) {
    if (approval) memory.offers.push({ approval: load(approval)[0], object, reason, wanted, live: after });
  }
  const refusedWrites = view.refusals.filter(({ verb }) => verb === "apply");
  memory.refusedAt = new Map(refusedWrites.map(({ id }) => [id, wanted]));
  if (view.isBroken) return;
  noteObjects(view);
  noteGroups(view);
  for (const approval of approvalsOf(wanted)) {
    if (!after.has(approval.delete)) memory.managed.delete(approval.delete);
  }
}

function noteWrite(memory, { verb, id, old, result, effects }) {
  for (const { type, group } of effects) {
    if (type === "replaced") memory.underWay.add(group.cluster);
  }
  if (verb === "delete") {
    if (!result) memory.managed.delete(id);
    else memory.managed.set(id, { uid: result.metadata.uid, knownTo: new Set(["inventory"]), isDeleted: true });
    return;
  }
  if (!old) memory.created.add(result.metadata.uid);
  takeCharge(memory, id, result);
}

function takeCharge(memory, id, { metadata: { uid } }) {
  memory.managed.set(id, { uid, knownTo: new Set(["inventory", "status"]) });
  memory.applied.add(uid);
}

/** Equal to git may or may not count as applied. It surely does after a write, or once the target is synced. */
function noteBaseline({ memory, wanted, status }, key, isWritten) {
  const earlier = isWritten || status.state === "synced" ? [] : (memory.baselines.get(key) ?? []);
  memory.baselines.set(key, [...new Set([...earlier, wanted])]);
}

function noteObjects(view) {
  const { memory, wanted, status, after, writes } = view;
  for (const [id, live] of after) {
    const isWritten = writes.some((write) => write.id === id && write.verb === "apply");
    if (!wanted.objects.has(id) || !(isWritten || isAsWanted(wanted, live))) continue;
    noteBaseline(view, id, isWritten);
    memory.applied.add(live.metadata.uid);
    if (status.state === "synced") takeCharge(memory, id, live);
  }
}

function noteGroups(view) {
  for (const [key, live] of machineGroups(view.after)) {
    const inGit = view.wanted.groups.get(key);
    if (!inGit || isBuiltDifferently(inGit, live)) continue;
    const isWritten = view.writes.some(({ id }) => id === live.holder);
    noteBaseline(view, key, isWritten);
  }
}

/** The root of the unit that the object is in, or was last in. */
export function rootOf({ memory }, id) {
  return memory.lastWanted.get(id)?.roots.get(id) ?? id;
}

/** The oldest commit that the group may last have been applied from, if git has changed how it is built since. */
export function commitBeforeChange({ memory, wanted }, { key }) {
  const now = wanted.groups.get(key);
  return now && memory.baselines.get(key)?.find((baseline) => isBuiltDifferently(baseline.groups.get(key), now));
}
