// A rename is a creation and a deletion. So what a commit removes stays until what that commit adds exists.

import { INVALID } from "../../lib/errors.ts";
import { memoized } from "../../lib/collections.ts";
import { kindOfId, parseId } from "../../lib/kube/object.ts";
import { approvalLine } from "../../model/approvals.ts";
import { type Delete, isPrune, isStop, type Step, type Stop } from "../../model/step.ts";
import type { Guard } from "../guard.ts";
import { appliedCommits, type PlanInput } from "../input.ts";
import type { Lookups } from "../lookups.ts";
import { exactApprovals } from "../protection.ts";
import { allocationsHeldBy } from "../recreation.ts";

export const successors: Guard = {
  name: "successors",
  scope: "target",
  async apply(steps, input, lookups, notes) {
    const deletions = steps.filter(isPrune);
    if (deletions.length === 0) return steps;
    const newcomers = steps
      .filter((step) => isNewcomer(input, step))
      // These wait for a deletion, which therefore must not wait for them.
      .filter(({ id }) => !notes.awaitingPredecessor.has(input.unitOf(id).unit))
      .filter((step) => !(isStop(step) && step.awaitsDeletion))
      .filter((step) => !needsAllocationOf(deletions, step, input))
      .map(({ id }) => id);
    if (newcomers.length === 0) return steps;

    const likelySuccessor = successorFinder(input, newcomers);
    const firstAddedSince = memoized((commit: string) => firstAdded(newcomers, commit, lookups), new Map());
    const approved = exactApprovals(input);

    async function stopFor({ id, routine }: Delete): Promise<Stop | undefined> {
      const likely = likelySuccessor(id);
      if (likely && !mayBeRefusedBy(id, likely, input)) return waitFor(id, likely);
      // Whoever approved this very deletion does not depend on a successor.
      if (routine || approved.has(id) || approved.has(input.unitOf(id).unit)) return undefined;
      const [commit = ""] = appliedCommits(input, [id]);
      const possible = await firstAddedSince(commit);
      if (!possible || mayBeRefusedBy(id, possible, input)) return undefined;
      return { ...waitFor(id, possible), approval: approvalLine({ target: input.target.name, delete: id }) };
    }

    const result: Step[] = [];
    for (const step of steps) result.push(isPrune(step) ? ((await stopFor(step)) ?? step) : step);
    return result;
  },
};

/** A desired object that has never existed. One that was deleted by hand replaces nothing. */
function isNewcomer({ desired, live, inventory, isReadOnly }: PlanInput, step: Step): boolean {
  // A pass that writes nothing takes a creation that is due for done, as it would be one round later.
  if (isReadOnly && !isStop(step)) return false;
  const { id } = step;
  return desired.has(id) && live.get(id).state !== "present" && !inventory?.entries.get(id)?.uid;
}

/** A renamed Service cannot get its node port while the old one has it. */
function needsAllocationOf(deletions: readonly Delete[], step: Step, { desired, traits }: PlanInput): boolean {
  const object = desired.get(step.id)?.object;
  if (!object || step.action !== "fail" || step.status !== INVALID) return false;
  return deletions.some(({ live }) => allocationsHeldBy(live, object, traits).length > 0);
}

/** A webhook waits only for another webhook. Any other newcomer may be refused by that very webhook. */
function mayBeRefusedBy(id: string, newcomer: string, { traits }: PlanInput): boolean {
  return traits.of(kindOfId(id)).isAdmission === true && !traits.of(kindOfId(newcomer)).isAdmission;
}

/** Finds the newcomer that has an object's file or, after a mistake in apiVersion or kind, its name. */
function successorFinder({ desired, inventory }: PlanInput, newcomers: readonly string[]) {
  const nameOf = (id: string) => `${parseId(id).namespace}/${parseId(id).name}`;
  const byName = new Map(newcomers.map((id) => [nameOf(id), id]));
  const byFile = new Map(newcomers.map((id) => [desired.get(id)?.file, id]));
  return (id: string) => byName.get(nameOf(id)) ?? byFile.get(inventory?.entries.get(id)?.file);
}

/** An object that git already had at `commit` was not added in place of what git had then. */
async function firstAdded(newcomers: readonly string[], commit: string, lookups: Lookups): Promise<string | undefined> {
  for (const id of newcomers) {
    if (typeof (await lookups.objectAt(id, commit)) !== "object") return id;
  }
  return undefined;
}

function waitFor(id: string, successor: string): Stop {
  return { action: "wait", id, reason: `It is deleted once ${successor}, which may replace it, exists.` };
}
