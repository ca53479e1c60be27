// Amends the steps of a cluster that is applied through Mission Control.

import { POOLS } from "../../../backends/tmc/objects.ts";
import { objectAt, stringAt } from "../../../lib/json.ts";
import { isOwner, ownerIn, ownerLabels } from "../../../model/fleet.ts";
import type { StepContext } from "../../../model/provider.ts";
import type { Delete, Step, Stop, Update } from "../../../model/step.ts";

export function tmcStep(step: Step, context: StepContext): Step {
  if (step.action === "delete") return unlessForeign(step, context);
  if (step.action !== "update" || (step.cause === "drift" && context.target.drift === "report")) return step;
  return leavingPool(step) ?? step;
}

function unlessForeign(step: Delete, { fleet, target }: StepContext): Step {
  if (isOwner(fleet, target, ownerIn(step.live, { fleet: "", target: "" }))) return step;
  const labels = Object.entries(ownerLabels(target));
  const reason = `It lacks our labels ${labels.map((label) => label.join("=")).join(" and ")}. Delete it in Mission Control, or put it back in git.`;
  return { action: "block", id: step.id, reason };
}

function leavingPool({ id, live, object }: Update): Stop | undefined {
  const pool = Object.keys(objectAt(object, ...POOLS)).find(
    (name) => stringAt(live, "status", "pools", name, "phase") === "DELETING",
  );
  return pool === undefined
    ? undefined
    : { action: "wait", id, reason: `Its pool ${pool} is being deleted, and is created again once it is gone.` };
}
