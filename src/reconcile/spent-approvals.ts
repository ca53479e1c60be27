// Finds the approvals in git that have nothing left to release on a target.

import { idMatcher } from "../lib/kube/object.ts";
import { type Approval, namesServer, subjectOf } from "../model/approvals.ts";
import { presentObject } from "../model/backend.ts";
import { comesFromGit } from "../model/step.ts";
import { approvalsFor, unwantedEntries } from "../plan/input.ts";
import type { Outcome } from "./context.ts";

/** A pass that may not write cannot tell, as it has not carried anything out. */
export function spentApprovals({ input, plan }: Outcome): Approval[] {
  const approvals = approvalsFor(input);
  if (approvals.length === 0 || input.isReadOnly || input.isHealingOnly) return [];
  const ids = [...plan.steps.filter(comesFromGit), ...unwantedEntries(input)].map(({ id }) => id);
  const unfinished = [...new Set(ids.flatMap((id) => [id, input.unitOf(id).unit]))];

  function isNeeded(approval: Approval): boolean {
    const { replace, recreate, was } = approval;
    if (replace) {
      return (
        plan.repairs.some(({ server, uid = was }) => uid === was && namesServer(approval, server)) ||
        plan.steps.some(({ id }) => namesServer(approval, id))
      );
    }
    // A pool goes with a write to its cluster.
    const [name = ""] = subjectOf(approval).split("#");
    if (
      recreate &&
      (plan.steps.some(({ id }) => id === name) || presentObject(input.live.get(name))?.metadata.uid === was)
    )
      return true;
    return unfinished.some(idMatcher([name]));
  }

  return approvals.filter((approval) => !isNeeded(approval));
}
