// Checks the form of each line under `spec.approvals`.

import { didYouMean, quote } from "../lib/text.ts";
import type { Approval } from "../model/approvals.ts";
import type { SettingProblem } from "../model/backend.ts";
import type { Document } from "../model/document.ts";
import type { Problem, RuleInfo } from "../model/finding.ts";
import { type Fleet, mayName } from "../model/fleet.ts";
import { READING } from "./rules.ts";

export function* approvalProblems(
  fleet: Fleet,
  locate: Document["locate"],
  rules: readonly RuleInfo[],
): Iterable<Problem> {
  const ids = rules.map(({ id }) => id);
  const names = fleet.targets.map((target) => target.name);
  for (const [index, approval] of fleet.approvals.entries()) {
    const at = (field: string) => locate(["spec", "approvals", index, field]);
    if (!fleet.targets.some((target) => mayName(target, approval.target))) {
      const message = approval.target ? `there is no target ${quote(approval.target)}` : "the approval names no target";
      yield { at: at("target"), message, fix: `Set target to one of: ${names.join(", ")}.` };
    }
    const mistake = shapeOfApproval(approval);
    if (mistake) yield { at: at(mistake.field), message: mistake.message, fix: mistake.fix };
    if (approval.waive && !ids.includes(approval.waive)) {
      yield {
        at: at("waive"),
        message: `there is no rule ${quote(approval.waive)}`,
        fix: didYouMean(approval.waive, ids),
      };
    }
  }
}

function shapeOfApproval(approval: Approval): SettingProblem | undefined {
  const { recreate, waive, expedite, replace } = approval;
  if ([approval.delete, recreate, waive, expedite, replace].filter(Boolean).length !== 1) {
    const message = "an approval needs exactly one of delete, recreate, waive, expedite and replace";
    return { field: "delete", message, fix: READING.config.fix };
  }
  if (approval.to !== undefined && !waive && !expedite) {
    return { field: "to", message: "to belongs only with waive or expedite", fix: "Remove it." };
  }
  if (approval.was !== undefined && !recreate && !replace) {
    return { field: "was", message: "was belongs only with recreate or replace", fix: "Remove it." };
  }
  return undefined;
}
