import { idMatcher } from "../../lib/kube/object.ts";
import { count } from "../../lib/text.ts";
import { approvalLine } from "../../model/approvals.ts";
import type { Entry, Removal } from "../../model/inventory.ts";
import type { Stop } from "../../model/step.ts";
import { approvalsFor, type PlanInput } from "../input.ts";
import type { RemovedObject } from "../prune.ts";

// The guards that an approval lifts.

export interface ApprovalResult {
  holds: Map<string, Stop>;
  /** What the inventory must remember of each candidate. */
  marks: Map<string, Removal>;
}

export function globApprovals(input: Pick<PlanInput, "fleet" | "target">): string[] {
  return approvalsFor(input).flatMap((approval) => (approval.delete?.includes("*") ? approval.delete : []));
}

export function exactApprovals(input: PlanInput): Set<string | undefined> {
  return new Set(approvalsFor(input).map((approval) => approval.delete));
}

export function protectedMatcher({ traits, fleet }: PlanInput): (id: string) => boolean {
  const configured = idMatcher(fleet.deletion.protect);
  return (id) => traits.isProtected(id) || configured(id);
}

/** What is known of git's history. */
export interface RemovalHistory {
  removed: ReadonlyMap<string, RemovedObject>;
  /** For the object of a worker pool that git has dropped, that pool as `<unit>#<name>`. */
  poolNames: ReadonlyMap<string, string>;
}

/** `candidates` are all the entries up for deletion, whatever else keeps them. */
export function checkApprovals(
  input: PlanInput,
  candidates: readonly Entry[],
  { removed, poolNames }: RemovalHistory,
): ApprovalResult {
  const isProtected = protectedMatcher(input);
  const exact = exactApprovals(input);
  const coveringGlob = globCover(input);
  const globs = new Map(candidates.map((entry) => [entry.id, isProtected(entry.id) ? undefined : coveringGlob(entry)]));
  const isApproved = ({ id, unit }: Entry) =>
    [id, unit, poolNames.get(id) ?? id].some((name) => exact.has(name)) || globs.get(id) !== undefined;
  const unapproved = candidates.filter((entry) => !isApproved(entry));

  // Approving part of a batch must not bring the rest under the limit.
  const fromBatch = candidates.filter(({ removal }) => removal?.heldAfter !== undefined);
  const heldAfter =
    fromBatch.reduce((most, { removal }) => Math.max(most, removal?.heldAfter ?? 0), 0) +
    fromBatch.filter(isApproved).length;
  const { limit } = input.fleet.deletion;
  const overLimit = unapproved.length + heldAfter > limit;

  function objection({ id, settled }: Entry): string | undefined {
    const { before, stillIn } = removed.get(id) ?? { before: "lost" };
    if (isProtected(id)) return "It is protected, so it is deleted only when approved by its exact name.";
    if (stillIn) return `It may only have moved: ${stillIn} exists, but this target does not read it.`;
    if (before === "lost") return "The commit that it was applied from is lost, so nothing shows that git removed it.";
    if (!before && settled) return "No commit removed it: --path, the target's name or fleetwright itself has changed.";
    if (input.desired.size === 0)
      return "Nothing at all is left for this target, which is more often a slip than a wish.";
    return overLimit
      ? `It is one of ${count(unapproved.length + heldAfter, "deletion")}, and deletion.limit is ${limit}.`
      : undefined;
  }

  const staying = new Set(input.units.map(({ name }) => name));
  const consent: ApprovalResult = { holds: new Map(), marks: new Map() };
  for (const entry of candidates) {
    const { id } = entry;
    const approvedBy = globs.get(id);
    const needsApproval = !isApproved(entry);
    consent.marks.set(id, { ...(approvedBy && { approvedBy }), ...(needsApproval && overLimit && { heldAfter }) });
    const reason = needsApproval && objection(entry);
    if (reason)
      consent.holds.set(id, {
        action: "hold",
        id,
        reason,
        approval: approvalLine({ target: input.target.name, delete: staying.has(entry.unit) ? id : entry.unit }),
      });
  }
  return consent;
}

/** A glob covers what was up for deletion when it arrived, for as long as it stays in the file. */
function globCover(input: PlanInput): (entry: Entry) => string | undefined {
  const globs = globApprovals(input);
  const arrived = globs.filter((glob) => !input.inventory?.header.approvals.includes(glob));
  const matchers = arrived.map((glob) => [glob, idMatcher([glob])] as const);
  return ({ id, removal }) =>
    globs.find((glob) => glob === removal?.approvedBy) ?? matchers.find(([, matches]) => matches(id))?.[0];
}
