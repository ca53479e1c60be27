// Judges each unit's writes by what they do to running machines: its own, and those of the clusters that depend on it.
// A pool that goes needs an approval. A replacement needs a change in git, or a waiver.

import { ApiError } from "../../lib/errors.ts";
import { maskFields } from "../../lib/json-pointer.ts";
import { idMatcher } from "../../lib/kube/object.ts";
import { count, someOf } from "../../lib/text.ts";
import { approvalLine, isApproved, poolName } from "../../model/approvals.ts";
import { removedGroups, rollsMachines } from "../../model/machines.ts";
import { type FieldChange, isApply, type Stop, type Update } from "../../model/step.ts";
import { SYNC_RULES } from "../../model/sync-rules.ts";
import { rootOf } from "../../model/unit.ts";
import { type AskedFor, askGit, type UnitWrites } from "../asked-for.ts";
import { createEffectFinder, type MachineEffect, rolledUnits } from "../effects.ts";
import type { Guard } from "../guard.ts";
import type { PlanInput } from "../input.ts";
import { replacingChanges } from "../replacing-fields.ts";
import { dueWrites, stepsByUnit, withUnitsStopped } from "../steps.ts";
import { holdUnlessWaived } from "../waivers.ts";

interface Judged extends UnitWrites {
  effects: readonly MachineEffect[];
  git: AskedFor;
}

const LONGEST_VALUE = 60;

export const machineEffects: Guard = {
  name: "machine-effects",
  scope: "target",
  async apply(steps, input, lookups, notes) {
    const writing = new Set(stepsByUnit(input, dueWrites(input, steps).filter(isApply)).keys());
    // A member that only waits for another is judged now too, so that we do not start a change that cannot finish.
    const applies = dueWrites(input, notes.proposed)
      .filter(isApply)
      .filter(({ id }) => writing.has(input.unitOf(id).unit));
    if (applies.length === 0) return steps;
    const finder = await createEffectFinder(input, applies, lookups);

    const stops = new Map<string, Stop>();
    for (const [name, writes] of stepsByUnit(input, applies)) {
      const unit = input.desiredUnit(name);
      if (!unit) continue;
      const effects = finder.effectsOf(writes);
      if (effects instanceof ApiError) {
        const reason = `It is not written, because the clusters that are built from it are unknown: ${effects.message}`;
        stops.set(name, { action: "fail", id: rootOf(unit), reason });
        continue;
      }
      notes.effects.set(name, effects);
      if (effects.length === 0 && replacingFieldsOf(input, writes).length === 0) continue;
      const git = await askGit(input, { unit, writes }, finder, lookups);
      const stop = judge(input, { unit, writes, effects, git });
      if (stop) stops.set(name, stop);
    }
    return withUnitsStopped(steps, input, stops);
  },
};

function judge(input: PlanInput, judged: Judged): Stop | undefined {
  return (
    removedPool(input, judged) ??
    unaskedReplacement(input, judged) ??
    unaskedRemoval(input, judged) ??
    tooManyClusters(input, judged)
  );
}

function replacingFieldsOf({ traits }: PlanInput, writes: UnitWrites["writes"]) {
  return writes
    .filter((write) => write.action === "update")
    .flatMap((update) => replacingChanges(traits, update).map((field) => ({ update, field })));
}

/** A pool without an object of its own is deleted by an update, which the guards on deletions never see. */
function removedPool({ fleet, target }: PlanInput, { unit, effects, git }: Judged): Stop | undefined {
  for (const effect of effects) {
    for (const { name, count: size } of removedGroups(effect.before, effect.after)) {
      const approval = { target: target.name, delete: poolName(effect.unit, name) };
      if (isApproved(fleet, approval)) continue;
      const machines = count(size, "machine");
      const reason = git.hadPool(name)
        ? `The change removes its pool ${name}, with ${machines}. That needs an approval by name.`
        : `It has a pool ${name} with ${machines}, which git lacks. Add the pool to git, or approve its deletion.`;
      return { action: "hold", id: rootOf(unit), reason, approval: approvalLine(approval) };
    }
  }
  return undefined;
}

/** Two things can show a replacement: a field that the kind lists as replacing, and a change in what a group is built from. */
function unaskedReplacement(input: PlanInput, { unit, writes, effects, git }: Judged): Stop | undefined {
  const fields = replacingFieldsOf(input, writes)
    .filter(({ update, field }) => !git.changedField(update, field))
    .map(({ update, field }) => ({ id: update.id, ...field }));
  const settings = effects.flatMap((effect) =>
    git.unaskedEdits(effect).map(({ group, setting }) => `${setting} of ${group} in ${effect.subject}`),
  );
  if (fields.length === 0 && settings.length === 0) return undefined;

  const causes = fields.length > 0 ? fields.map(describeField) : settings;
  const replaced = effects.flatMap(({ impacts }) => impacts.filter(rollsMachines));
  const machines = replaced.reduce((sum, impact) => sum + impact.replaced + impact.upgradedInPlace, 0);
  const size = machines > 0 ? ` That is ${count(machines, "machine")}.` : "";
  return holdUnlessWaived(input, rootOf(unit), {
    rule: SYNC_RULES.unaskedReplacement,
    unit: unit.name,
    change: fields.length > 0 ? fields : changedFields(writes),
    reason: `Applying would replace machines, and no commit asked for that: ${someOf(causes)}.${size} Make git match the live object, or approve.`,
  });
}

/** Whoever approves must see that a version goes down. Secret values are masked already. */
function describeField({ id, path, live, desired }: FieldChange & { id: string }): string {
  const areShort = [live, desired].every((value) => typeof value === "string" && value.length <= LONGEST_VALUE);
  return `${path} of ${id}${areShort ? ` (from ${live} to ${desired})` : ""}`;
}

/**
 * Git decides the size of a pool that we have applied before, so scaling it, and undoing a hand edit, need nobody.
 * A pool that we meet for the first time may have its size for a reason that git does not know.
 * So may a pool that an autoscaler has had until now.
 */
function unaskedRemoval(input: PlanInput, { unit, writes, effects, git }: Judged): Stop | undefined {
  const updates = writes.filter((write) => write.action === "update");
  const isOursToSize = (update: Update) =>
    input.inventory?.entries.get(update.id)?.settled && !git.takesBack(update) && !isScaledByController(update);
  if (updates.every(isOursToSize)) return undefined;
  const shrunk: string[] = [];
  for (const effect of effects) {
    for (const { name, count: size } of effect.after) {
      const liveSize = effect.before.find((group) => group.name === name)?.count ?? 0;
      if (liveSize > size && !git.shrankPool(effect, name)) shrunk.push(`${name} from ${liveSize} to ${size}`);
    }
  }
  if (shrunk.length === 0) return undefined;
  return holdUnlessWaived(input, rootOf(unit), {
    rule: SYNC_RULES.unaskedRemoval,
    unit: unit.name,
    change: shrunk,
    reason: `Applying would remove machines, and no commit asked for that: ${someOf(shrunk)}. Make git match the live object, or approve.`,
  });
}

function isScaledByController({ live }: Update): boolean {
  return (live.metadata.managedFields ?? []).some(
    ({ manager = "", subresource }) => subresource === "scale" && !manager.startsWith("kubectl"),
  );
}

/** One write cannot be split into turns. */
function tooManyClusters(input: PlanInput, { unit, effects }: Judged): Stop | undefined {
  const { maxConcurrent = Number.POSITIVE_INFINITY, first = [] } = input.target.rollout ?? {};
  const clusters = rolledUnits(effects);
  const canaries = clusters.filter(idMatcher(first));
  const passesCanary = canaries.length > 0 && canaries.length < clusters.length;
  if (clusters.length <= maxConcurrent && !passesCanary) return undefined;
  const conflict = passesCanary
    ? `the canary ${someOf(canaries)} is to go first`
    : `rollout.maxConcurrent is ${maxConcurrent}`;
  return holdUnlessWaived(input, rootOf(unit), {
    rule: SYNC_RULES.rollsManyClusters,
    unit: unit.name,
    // These are git's objects, so `plan` prints the same waiver as the daemon.
    change: unit.members.map(({ id, object }) =>
      maskFields(object, input.traits.secretFields(input.desired.get(id) ?? { object })),
    ),
    reason: `It replaces machines in ${count(clusters.length, "cluster")} at once (${someOf(clusters)}), but ${conflict}. ${SYNC_RULES.rollsManyClusters.fix}`,
  });
}

function changedFields(writes: UnitWrites["writes"]) {
  return writes.map((write) => ({
    id: write.id,
    fields: write.action === "update" ? write.fields.map((field) => ({ ...field })) : [],
  }));
}
