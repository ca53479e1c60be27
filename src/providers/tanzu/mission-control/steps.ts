import { POOLS } from "../../../backends/tmc/objects.ts";
import { numberAt, objectAt, stringAt, valueAt } from "../../../lib/json.ts";
import { count } from "../../../lib/text.ts";
import { approvalLine, isApproved } from "../../../model/approvals.ts";
import { ownerLabels } from "../../../model/fleet.ts";
import type { StepContext } from "../../../model/provider.ts";
import type { Delete, Step, Stop, Update } from "../../../model/step.ts";

export function tmcStep(step: Step, context: StepContext): Step {
  if (step.action === "delete") return unlessForeign(step, context);
  if (step.action !== "update" || (step.cause === "drift" && context.target.drift === "report")) return step;
  return unapprovedPool(step, context) ?? leavingPool(step) ?? step;
}

function unlessForeign(step: Delete, { target }: StepContext): Step {
  const labels = Object.entries(ownerLabels(target));
  if (labels.every(([key, value]) => step.live.metadata.labels?.[key] === value)) return step;
  const reason = `It lacks our labels ${labels.map((label) => label.join("=")).join(" and ")}. Delete it in Mission Control, or put it back in git.`;
  return { action: "block", id: step.id, reason };
}

/** Judged by the live cluster, so that it covers a pool that someone added by hand. */
function unapprovedPool({ id, live, object }: Update, { fleet, target }: StepContext): Stop | undefined {
  const approvalFor = (pool: string) => ({ target: target.name, delete: `${id}#${pool}` });
  const pool = Object.keys(objectAt(live, ...POOLS)).find(
    (name) => !valueAt(object, ...POOLS, name) && !isApproved(fleet, approvalFor(name)),
  );
  if (pool === undefined) return undefined;
  const machines = count(numberAt(live, ...POOLS, pool, "replicas") ?? 0, "machine");
  const reason = `It has a pool ${pool} with ${machines}, which git lacks. Add the pool to git, or approve its deletion.`;
  return { action: "hold", id, reason, approval: approvalLine(approvalFor(pool)) };
}

function leavingPool({ id, live, object }: Update): Stop | undefined {
  const pool = Object.keys(objectAt(object, ...POOLS)).find(
    (name) => stringAt(live, "status", "pools", name, "phase") === "DELETING",
  );
  return pool === undefined
    ? undefined
    : { action: "wait", id, reason: `Its pool ${pool} is being deleted, and is created again once it is gone.` };
}
