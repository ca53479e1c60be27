// Finds the approvals that name nothing, as far as git can tell.

import { parseId } from "../lib/kube/object.ts";
import { didYouMean, quote } from "../lib/text.ts";
import type { ValidSettings } from "../manifest/fleet-config.ts";
import { type Approval, isApproved, subjectOf } from "../model/approvals.ts";
import { type Finding, finding, type RuleInfo } from "../model/finding.ts";
import { type DesiredFleet, type DesiredTarget, isReadable } from "./fleet.ts";
import { filesByName } from "./waivers.ts";

export const UNUSED_APPROVAL: RuleInfo = {
  id: "config/unused-approval",
  severity: "warning",
  reason: "An approval that names nothing releases nothing. It is misspelt, or it is spent.",
  fix: "Correct the name, or remove the line. `fleetwright approve --prune` removes those that are spent.",
};

export function unusedApprovals(
  { fleet, locate }: ValidSettings,
  targets: ReadonlyMap<string, DesiredTarget>,
  base: DesiredFleet | undefined,
): Finding[] {
  if (fleet.approvals.length === 0 || ![...targets.values()].every(isReadable)) return [];
  return fleet.approvals.flatMap((approval, index) => {
    const at = () => locate(["spec", "approvals", index]);
    const target = targets.get(approval.target);
    if (!target) {
      const message = `the approval names nothing: git has no cluster for the target ${quote(approval.target)}`;
      return [finding(UNUSED_APPROVAL, { at: at(), message, fix: didYouMean(approval.target, targets.keys()) })];
    }
    const names = namesToChooseFrom(approval, target, base);
    const subject = subjectOf(approval);
    if (!names || names.includes(subject)) return [];
    const where = approval.delete ? "this change does not remove" : `target ${approval.target} has no`;
    const message = `the approval names nothing: ${where} ${subject}`;
    return [finding(UNUSED_APPROVAL, { at: at(), message, fix: didYouMean(subject, names) })];
  });
}

/** Undefined if git cannot tell. An earlier commit may have removed what a deletion names. */
function namesToChooseFrom(
  approval: Approval,
  target: DesiredTarget,
  base: DesiredFleet | undefined,
): string[] | undefined {
  const namesOf = (each: DesiredTarget | undefined) => [...filesByName(each?.units() ?? []).keys()];
  const [now, before] = [namesOf(target), namesOf(base?.targets.get(approval.target))];
  if (approval.replace) return [...now, ...now.map((id) => parseId(id).name)];
  if (!approval.delete) return [...now, ...before];
  if (!base?.fleet || approval.delete.includes("*") || isApproved(base.fleet, approval)) return undefined;
  const remaining = new Set(now);
  return before.some((name) => !remaining.has(name)) ? before : undefined;
}
