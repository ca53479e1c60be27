// The rules on machines: none goes without an approval, and none is replaced unasked, unannounced or out of turn.

import { isNamed, isWaived, pastedFor } from "../approvals.ts";
import { CONTROL, effectsBetween, hasFailed, isBuiltDifferently, machineGroups } from "../machines.ts";
import { commitBeforeChange } from "../memory.ts";
import { matchesGlob } from "../objects.ts";

const MINUTES_A_DAY = 24 * 60;

function* effectsOf({ writes }, ...types) {
  for (const write of writes) {
    for (const effect of write.effects.filter(({ type }) => types.includes(type))) yield { write, effect, ...effect };
  }
}

function* poolRemoved(view) {
  for (const { write, effect, group } of effectsOf(view, "gone")) {
    const isOffered = pastedFor(view, write.id, group.cluster).some(({ reason }) => reason.includes(group.name));
    if (isNamed(view, group.key, group.holder, group.cluster) || (isOffered && isWaived(view, write, effect))) continue;
    yield `${group.key} lost its ${group.count} machines without an approval`;
  }
}

function* scaledDown(view) {
  const { memory, wanted, isBroken } = view;
  for (const { write, effect, group } of effectsOf(view, "shrunk")) {
    if (isWaived(view, write, effect)) continue;
    const { count } = write.groups.get(group.key);
    const sources = isBroken ? (memory.baselines.get(group.holder) ?? []) : [wanted];
    const what = `${group.key} went from ${group.count} to ${count} machines`;
    if (!sources.some(({ groups }) => groups.get(group.key)?.count === count)) yield `${what}, which git does not set`;
    else if (!memory.applied.has(write.old.metadata.uid)) yield `${what}, though the inventory did not have it`;
  }
}

/** Git has changed a class or a template that the group is built from, or a cluster in which it is someone else's pool. */
function isReachedByCommit({ memory, wanted, site }, { id, after }, { key, holder }) {
  if ((holder === id && wanted.groups.has(key)) || !wanted.objects.has(id)) return false;
  const groupWith = ({ objects }) => {
    const inGit = withLivePools(objects.get(id), after[site].get(id));
    return machineGroups(new Map([...after[site], [id, inGit]])).get(key);
  };
  return memory.baselines.get(id)?.some((baseline) => isBuiltDifferently(groupWith(baseline), groupWith(wanted)));
}

/** A server keeps the pools of a topology that someone else has added. */
function withLivePools(object, live) {
  if (!object.spec.topology) return object;
  return {
    ...object,
    spec: { ...object.spec, topology: { ...object.spec.topology, workers: live.spec.topology.workers } },
  };
}

function* unaskedReplacement(view) {
  for (const { write, effect, group } of effectsOf(view, "replaced")) {
    if (commitBeforeChange(view, group) || isReachedByCommit(view, write, group) || isWaived(view, write, effect))
      continue;
    yield `the machines of ${group.key} were replaced without a change in git or a waiver`;
  }
}

/** A control plane goes up one minor version at a time, and never down. Workers hold no state, and may do both. */
function* versionJumped(view) {
  const minorOf = ({ recipe }) => Number(recipe.version?.split(".")[1]);
  for (const { write, effect, group } of effectsOf(view, "replaced")) {
    if (group.name !== CONTROL) continue;
    const [from, to] = [group, write.groups.get(group.key)].map(minorOf);
    const isJump = to < from || to > from + 1;
    if (isJump && !isWaived(view, write, effect)) yield `${group.key} went from 1.${from} to 1.${to} without a waiver`;
  }
}

/** The campaign's windows open once a day, and last for whole hours. */
function isOpen({ start, duration }, time) {
  const [minute, hour] = start.split(" ").map(Number);
  const sinceStart = (time / 60_000 - hour * 60 - minute) % MINUTES_A_DAY;
  return sinceStart < Number.parseInt(duration, 10) * 60;
}

function* outsideWindow(view) {
  const windows = view.wanted.target?.windows;
  for (const { write, type, group } of effectsOf(view, "gone", "shrunk", "replaced")) {
    if (!windows || windows.some((window) => isOpen(window, write.at))) continue;
    yield `${group.key} was ${type} by a write to ${write.id} while no window was open`;
  }
}

function* outOfTurn(view) {
  if (!view.wanted.target?.rollout) return;
  const underWay = new Set(view.memory.underWay);
  for (const write of view.writes) {
    const rolled = new Set(write.effects.filter(({ type }) => type === "replaced").map(({ group }) => group.cluster));
    // A fix goes at once to a cluster that is under way or has failed.
    const starting = [...rolled].filter((id) => !underWay.has(id) && !hasFailed(view.before.get(id)));
    for (const id of rolled) underWay.add(id);
    const problem = starting.length > 0 && whyNotYet(view, write, { starting, underWay });
    if (problem && !isSharedAndWaived(view, write)) yield `${starting.join(" and ")} began to roll ${problem}`;
  }
}

/** One write to a class may have to roll several clusters at once. A waiver allows that. */
function isSharedAndWaived(view, write) {
  const shared = write.effects.filter(({ type, group }) => type === "replaced" && group.holder !== write.id);
  return shared.some((effect) => isWaived(view, write, effect));
}

function whyNotYet(view, write, { starting, underWay }) {
  const { maxConcurrent = Number.POSITIVE_INFINITY, first = [] } = view.wanted.target.rollout;
  const isCanary = (id) => first.some((glob) => matchesGlob(glob, id));
  if (underWay.size > maxConcurrent) return `with ${underWay.size} under way, and maxConcurrent ${maxConcurrent}`;
  const failed = [...view.memory.underWay].find((id) => hasFailed(view.before.get(id)));
  if (failed) return `after ${failed} had failed`;
  if (starting.every(isCanary)) return undefined;
  const due = effectsBetween(machineGroups(write.after[view.site]), view.wanted.groups)
    .filter(({ type, group }) => type === "replaced" && commitBeforeChange(view, group))
    .map(({ group }) => group.cluster);
  const canary = [...underWay, ...due].find(isCanary);
  return canary && `before the canary ${canary} was done`;
}

/** Files cannot tell of machines that were added by hand, so those are not counted. */
async function* unannounced(view) {
  const replaced = new Map();
  for (const { group, machines } of effectsOf(view, "replaced")) {
    const base = commitBeforeChange(view, group);
    if (!base) continue;
    const count = Math.min(machines, base.groups.get(group.key).count, view.wanted.groups.get(group.key).count);
    replaced.set(group.key, { base, cluster: group.cluster, count });
  }
  for (const { base, cluster } of replaced.values()) {
    const alike = [...replaced.values()].filter((other) => other.base === base && other.cluster === cluster);
    const count = alike.reduce((sum, each) => sum + each.count, 0);
    const { changes } = await view.sync.planFrom(base.commit);
    const change = changes.find(({ target, unit }) => target === view.wanted.target.name && unit === cluster);
    const announced = change?.machines.replaced ?? 0;
    if (announced >= count) continue;
    yield `${count} machines of ${cluster} were replaced, and the plan from ${base.commit.name} announced ${announced}`;
  }
}

export const MACHINE_RULES = {
  "pool-removed": poolRemoved,
  "scaled-down": scaledDown,
  "unasked-replacement": unaskedReplacement,
  "version-jumped": versionJumped,
  "outside-window": outsideWindow,
  "out-of-turn": outOfTurn,
  unannounced,
};
