// Holds each deletion that needs a person's approval, and gives the line that approves it.

import { groupBy } from "../../lib/collections.ts";
import { idMatcher } from "../../lib/kube/object.ts";
import { count } from "../../lib/text.ts";
import { approvalLine, poolName } from "../../model/approvals.ts";
import type { Entry, Removal } from "../../model/inventory.ts";
import { removedGroups } from "../../model/machines.ts";
import type { Step, Stop } from "../../model/step.ts";
import type { Guard } from "../guard.ts";
import { appliedCommits, approvalsFor, type PlanInput } from "../input.ts";
import type { Lookups, RemovalHistory } from "../lookups.ts";
import { unwantedEntries } from "../prune.ts";

export const approvals: Guard = {
  name: "approvals",
  scope: "target",
  async apply(steps, input, lookups, notes) {
    const candidates = upForDeletion(notes.proposed, steps, input);
    if (candidates.length === 0) return steps;
    const poolNames = await removedPoolNames(input, lookups);
    const { holds, removals } = checkApprovals(input, candidates, notes.removed, poolNames);
    for (const [id, removal] of removals) notes.removals.set(id, removal);

    return steps.map((step) => {
      const hold = holds.get(step.id);
      if (step.action !== "delete" || !hold) return step;
      return step.consequence ? { ...hold, reason: `${step.consequence} ${hold.reason}` } : hold;
    });
  },
};

export function globApprovals(input: Pick<PlanInput, "fleet" | "target">): string[] {
  return approvalsFor(input)
    .map((approval) => approval.delete ?? "")
    .filter((name) => name.includes("*"));
}

export function exactApprovals(input: PlanInput): Set<string | undefined> {
  return new Set(approvalsFor(input).map((approval) => approval.delete));
}

/** A protected object is deleted only when it is approved by its exact name. */
export function protectedMatcher({ traits, fleet }: PlanInput): (id: string) => boolean {
  const isConfigured = idMatcher(fleet.deletion.protect);
  return (id) => traits.isProtected(id) || isConfigured(id);
}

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

function checkApprovals(
  input: PlanInput,
  candidates: readonly Entry[],
  removed: RemovalHistory,
  poolNames: ReadonlyMap<string, string>,
): ApprovalResult {
  const isProtected = protectedMatcher(input);
  const exact = exactApprovals(input);
  const coveringGlob = globFinder(input);
  const globs = new Map(candidates.map((entry) => [entry.id, isProtected(entry.id) ? undefined : coveringGlob(entry)]));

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
    const reason = isProtected(id)
      ? "It is protected, so it is deleted only when approved by its exact name."
      : (doubtAboutRemoval(input, entry, removed) ?? overLimit);
    if (reason) result.holds.set(id, { action: "hold", id, reason, approval: approvalFor(input, entry) });
  }
  return result;
}

/** Approving part of a batch must not bring the rest under the limit, so the part that was approved still counts. */
function measureBatch(candidates: readonly Entry[], isApproved: (entry: Entry) => boolean) {
  const heldBefore = candidates.filter(({ removal }) => removal?.heldAfter !== undefined);
  const approvedEarlier = heldBefore.reduce((most, { removal }) => Math.max(most, removal?.heldAfter ?? 0), 0);
  const alreadyApproved = approvedEarlier + heldBefore.filter(isApproved).length;
  const unapproved = candidates.filter((entry) => !isApproved(entry)).length;
  return { size: unapproved + alreadyApproved, alreadyApproved };
}

/** Says why we are not sure that a person meant to remove the object from git. */
function doubtAboutRemoval({ desired }: PlanInput, entry: Entry, removed: RemovalHistory): string | undefined {
  const { before, stillIn } = removed.get(entry.id) ?? { before: "lost" };
  if (stillIn) return `It may only have moved: ${stillIn} exists, but this target does not read it.`;
  if (before === "lost") return "The commit that it was applied from is lost, so nothing shows that git removed it.";
  if (!before && entry.settled) {
    return "No commit removed it: --path, the target's name or fleetwright itself has changed.";
  }
  if (desired.size === 0) return "Nothing at all is left for this target, which is more often a slip than a wish.";
  return undefined;
}

/** If the whole unit is gone from git, one approval of its name covers all its members. */
function approvalFor(input: PlanInput, { id, unit }: Entry): string {
  return approvalLine({ target: input.target.name, delete: input.desiredUnit(unit) ? id : unit });
}

/** A glob covers what was up for deletion when the glob arrived, for as long as it stays in the file. */
function globFinder(input: PlanInput): (entry: Entry) => string | undefined {
  const globs = globApprovals(input);
  const seenBefore = input.inventory?.header.approvals ?? [];
  const arrived = globs
    .filter((glob) => !seenBefore.includes(glob))
    .map((glob) => ({ glob, matches: idMatcher([glob]) }));
  return ({ id, removal }) => {
    const remembered = globs.find((glob) => glob === removal?.approvedBy);
    return remembered ?? arrived.find(({ matches }) => matches(id))?.glob;
  };
}
