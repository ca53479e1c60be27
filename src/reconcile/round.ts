import { isValid } from "../desired/load.ts";
import { ApiError, orApiError } from "../lib/errors.ts";
import type { Entry } from "../model/inventory.ts";
import { isApply, isWrite, type Step, type Stop, type Write } from "../model/step.ts";
import { isContainerDeletion, whileProtectedInside } from "../plan/guards/containers.ts";
import type { BaselineAt } from "../plan/guards/machines.ts";
import { reviewed } from "../plan/guards/machines.ts";
import { paced } from "../plan/guards/rollout.ts";
import { type PlanInput, revisionOf } from "../plan/input.ts";
import { makePlan, type Plan } from "../plan/plan.ts";
import type { Pass } from "./context.ts";
import { removalHistory } from "./history.ts";

/** Gathers what the pure planner needs from the target and from history, and plans. */
export async function planRound(pass: Pass, input: PlanInput, refusals: readonly Stop[]): Promise<Plan> {
  const { history, head, target, signal } = pass;
  const commitOf = (entry: Entry) => (input.inventory ? revisionOf(entry, input.inventory) : "");
  const before = (entry: Entry) => history.before(entry, commitOf(entry), input.live.served);
  const current = head.targets.get(input.target.name);
  const isHealingOnly = !isValid(current);
  const baselineAt: BaselineAt = ({ name }, commit) =>
    history.baseline(name, commit, isHealingOnly ? undefined : current, input.live.served);
  const compared = await pass.differ.diff({ input, target, before, signal, abandoned: pass.abandoned });

  const evidence = isHealingOnly ? undefined : await removalHistory(pass, input, baselineAt);
  const diffs = new Map(await reviewed(input, compared, baselineAt));
  // Providers see refused applies too.
  for (const step of refusals.filter(({ id, action }) => action === "fail" && diffs.get(id)?.step))
    diffs.set(step.id, { ...diffs.get(step.id), step });
  const plan = makePlan(input, diffs, evidence);
  const refused = new Map(refusals.map((stop) => [stop.id, stop]));
  const steps: Step[] = [];
  for (const step of plan.steps) {
    if (isHealingOnly && isApply(step) && step.cause === "git") steps.push(waitForFix(step));
    else steps.push((isWrite(step) && refused.get(step.id)) || (await checkContents(pass, input, step)));
  }
  // Drift that is held is still drift.
  const drift = [...compared.values()].flatMap(({ step }) =>
    step && isApply(step) && step.cause === "drift" ? step : [],
  );
  return paced(input, { ...plan, steps, drift }, pass, baselineAt);
}

function waitForFix({ id }: Write): Stop {
  return { action: "wait", id, reason: "It waits for a commit without errors." };
}

async function checkContents({ target, signal }: Pass, input: PlanInput, step: Step): Promise<Step> {
  if (!isContainerDeletion(step)) return step;
  const contents = await orApiError(target.contents(step.live, signal));
  if (!(contents instanceof ApiError)) return whileProtectedInside(input, step, contents) ?? step;
  return { action: "fail", id: step.id, reason: `It is kept, because what it holds is unknown: ${contents.message}` };
}
