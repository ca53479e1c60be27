// Holds each deletion that needs a person's approval, and gives the line that approves it.

import { groupBy } from "../../lib/collections.ts";
import { idMatcher } from "../../lib/kube/object.ts";
import { count } from "../../lib/text.ts";
import { approvalLine, poolName } from "../../model/approvals.ts";
import { presentObject } from "../../model/backend.ts";
import type { Entry, Removal } from "../../model/inventory.ts";
import { removedGroups } from "../../model/machines.ts";
import type { Step, Stop } from "../../model/step.ts";
import type { Guard } from "../guard.ts";
import { appliedCommits, type PlanInput, unwantedEntries } from "../input.ts";
import type { Lookups, RemovalHistory } from "../lookups.ts";
import { exactApprovals, globApprovals, protectedMatcher } from "../protection.ts";
import { doubtAboutRemoval, mayHaveMoved } from "./removal-doubts.ts";

export const approvals: Guard = {
  name: "approvals",
  scope: "target",
  async apply(steps, input, lookups, notes) {
    const candidates = upForDeletion(notes.proposed, steps, input);
    if (candidates.length === 0) return steps;
    const isProtected = protectedEntries(input, notes.removed);
    const poolNames = await removedPoolNames(input, lookups);
    const globs = await coveringGlobs(
      input,
      candidates.filter((entry) => !isProtected(entry)),
      lookups,
    );
    const { holds, removals } = checkApprovals(input, candidates, {
      removed: notes.removed,
      isProtected,
      poolNames,
      globs,
    });
    for (const [id, removal] of removals) notes.removals.set(id, removal);

    return steps.map((step) => {
      const hold = holds.get(step.id);
      if (step.action !== "delete" || !hold) return step;
      return step.consequence ? { ...hold, reason: `${step.consequence} ${hold.reason}` } : hold;
    });
  },
};

/** A deletion that an earlier guard has stopped still counts towards the limit. A routine deletion does not. */
function upForDeletion(proposed: readonly Step[], steps: readonly Step[], { inventory }: PlanInput): Entry[] {
  const routine = new Set(steps.filter((step) => step.action === "delete" && step.routine).map(({ id }) => id));
  const entries: Entry[] = [];
  for (const { action, id } of proposed) {
    const entry = inventory?.entries.get(id);
    if (entry && action === "delete" && !routine.has(id)) entries.push(entry);
  }
  return entries;
}

/** Maps the object of each worker pool that has left its cluster to `<unit>#<pool>`, which approves it too. */
async function removedPoolNames(input: PlanInput, lookups: Lookups): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  for (const [name, entries] of groupBy(unwantedEntries(input), (entry) => entry.unit)) {
    const unit = input.desiredUnit(name);
    if (!unit) continue;
    const ids = entries.map(({ id }) => id);
    for (const commit of appliedCommits(input, ids)) {
      const baseline = await lookups.baseline(unit, commit);
      for (const group of removedGroups(baseline.unit?.machines?.() ?? [], unit.machines?.() ?? [])) {
        if (group.id) names.set(group.id, poolName(unit.name, group.name));
      }
    }
  }
  return names;
}

interface ApprovalResult {
  holds: Map<string, Stop>;
  /** What the inventory must remember about each candidate. */
  removals: Map<string, Removal>;
}

interface RemovalFacts {
  removed: RemovalHistory;
  isProtected(entry: Entry): boolean;
  poolNames: ReadonlyMap<string, string>;
  /** By object, the glob approval that covers it. */
  globs: ReadonlyMap<string, string>;
}

/** A mark that protects an object counts on the live object, and in git's last version of it. */
function protectedEntries(input: PlanInput, removed: RemovalHistory): (entry: Entry) => boolean {
  const isProtected = protectedMatcher(input);
  return ({ id }) =>
    [presentObject(input.live.get(id)), removed.get(id)?.before].some(
      (object) => typeof object === "object" && isProtected(object),
    );
}

function checkApprovals(
  input: PlanInput,
  candidates: readonly Entry[],
  { removed, isProtected, poolNames, globs }: RemovalFacts,
): ApprovalResult {
  const exact = exactApprovals(input);

  function isApproved({ id, unit }: Entry): boolean {
    return exact.has(id) || exact.has(unit) || exact.has(poolNames.get(id) ?? id) || globs.get(id) !== undefined;
  }

  const { size, alreadyApproved } = measureBatch(candidates, isApproved);
  const { limit } = input.fleet.deletion;
  const overLimit =
    size > limit ? `It is one of ${count(size, "deletion")}, and deletion.limit is ${limit}.` : undefined;

  const result: ApprovalResult = { holds: new Map(), removals: new Map() };
  for (const entry of candidates) {
    const { id } = entry;
    if (isApproved(entry)) {
      const approvedBy = globs.get(id);
      result.removals.set(id, approvedBy ? { approvedBy } : {});
      continue;
    }
    result.removals.set(id, overLimit ? { heldAfter: alreadyApproved } : {});
    const reason = isProtected(entry)
      ? protectedReason(removed.get(id)?.stillIn)
      : (doubtAboutRemoval(input, entry, removed) ?? overLimit);
    if (reason) result.holds.set(id, { action: "hold", id, reason, approval: approvalFor(input, entry) });
  }
  return result;
}

function protectedReason(stillIn: string | undefined): string {
  const reason = "It is protected, so it is deleted only when approved by its exact name.";
  return stillIn ? `${mayHaveMoved(stillIn)} ${reason}` : reason;
}

/** Approving part of a batch must not bring the rest under the limit, so the part that was approved still counts. */
function measureBatch(candidates: readonly Entry[], isApproved: (entry: Entry) => boolean) {
  const heldBefore = candidates.filter(({ removal }) => removal?.heldAfter !== undefined);
  const approvedEarlier = heldBefore.reduce((most, { removal }) => Math.max(most, removal?.heldAfter ?? 0), 0);
  const alreadyApproved = approvedEarlier + heldBefore.filter(isApproved).length;
  const unapproved = candidates.filter((entry) => !isApproved(entry)).length;
  return { size: unapproved + alreadyApproved, alreadyApproved };
}

/** If the whole unit is gone from git, one approval of its name covers all its members. */
function approvalFor(input: PlanInput, { id, unit }: Entry): string {
  return approvalLine({ target: input.target.name, delete: input.desiredUnit(unit) ? id : unit });
}

/** A glob covers what git had dropped by the commit that added the glob, for as long as it stays in the file. */
async function coveringGlobs(
  input: PlanInput,
  entries: readonly Entry[],
  lookups: Lookups,
): Promise<Map<string, string>> {
  const covering = new Map<string, string>();
  for (const glob of globApprovals(input)) {
    const isNew = !input.inventory?.header.approvals.includes(glob);
    const matches = idMatcher([glob]);
    for (const { id, removal } of entries) {
      if (covering.has(id) || !matches(id)) continue;
      const isCovered = removal?.approvedBy === glob || (isNew && (await lookups.wasRemovedByThen(id, glob)));
      if (isCovered) covering.set(id, glob);
    }
  }
  return covering;
}
