// Amends a Tanzu cluster's steps for its back end, and fails a deletion that takes too long.

import { count } from "../../lib/text.ts";
import { presentObject } from "../../model/backend.ts";
import type { StepContext } from "../../model/provider.ts";
import type { Step, Stop } from "../../model/step.ts";
import { steps as clusterApiSteps } from "../cluster-api/steps.ts";
import { tmcStep } from "./mission-control/steps.ts";
import { type Policy, policyOf } from "./policy.ts";

export function steps(proposed: readonly Step[], context: StepContext): readonly Step[] {
  const amended =
    context.target.backend === "tmc"
      ? proposed.map((step) => tmcStep(step, context))
      : clusterApiSteps(proposed, context);
  return amended.map((step) => (step.action === "wait" && lateDeletion(step, context)) || step);
}

function lateDeletion({ id, reason }: Stop, { policy, live, now }: StepContext): Stop | undefined {
  const { minutes, failsOnTimeout } = (policy ?? policyOf()) as Policy;
  const since = Date.parse(presentObject(live.get(id))?.metadata.deletionTimestamp ?? "");
  const isLate = failsOnTimeout && minutes > 0 && now.getTime() - since > minutes * 60_000;
  return isLate
    ? { action: "fail", id, reason: `It is not gone after ${count(minutes, "minute")}. ${reason}` }
    : undefined;
}
