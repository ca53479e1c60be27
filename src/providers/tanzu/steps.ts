// Amends a Tanzu cluster's steps for its back end, and fails a deletion that takes too long.

import { count } from "../../lib/text.ts";
import { presentObject } from "../../model/backend.ts";
import type { StepContext } from "../../model/provider.ts";
import type { Step, Stop } from "../../model/step.ts";
import { steps as clusterApiSteps } from "../cluster-api/steps.ts";
import { tmcStep } from "./mission-control/steps.ts";
import { isOverdue, type Policy, policyOf } from "./policy.ts";

export function steps(proposed: readonly Step[], context: StepContext): readonly Step[] {
  const amended =
    context.target.backend === "tmc"
      ? proposed.map((step) => tmcStep(step, context))
      : clusterApiSteps(proposed, context);
  return amended.map((step) => (step.action === "wait" ? failIfNotGoneInTime(step, context) : step));
}

function failIfNotGoneInTime(step: Stop, context: StepContext): Stop {
  const { id, reason } = step;
  const policy = (context.policy ?? policyOf()) as Policy;
  const since = Date.parse(presentObject(context.live.get(id))?.metadata.deletionTimestamp ?? "");
  if (!policy.failsOnTimeout || !isOverdue(policy, since, context.now)) return step;
  return { action: "fail", id, reason: `It is not gone after ${count(policy.minutes, "minute")}. ${reason}` };
}
