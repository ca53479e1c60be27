import { isValid } from "../desired/load.ts";
import { orRefusal, Refusal } from "../lib/errors.ts";
import type { Entry } from "../model/inventory.ts";
import { isApply, isWrite, type Step, type Stop, type Write } from "../model/step.ts";
import { isContainerDeletion, whileProtectedInside } from "../plan/guards/containers.ts";
import type { BaselineAt } from "../plan/guards/machines.ts";
import { reviewed } from "../plan/guards/machines.ts";
import { paced } from "../plan/guards/rollout.ts";
import { revisionOf, type Scene } from "../plan/input.ts";
import { makePlan, type Plan } from "../plan/plan.ts";
import type { Pass } from "./context.ts";
import { gatherEvidence } from "./history.ts";

/** Gathers what the pure planner needs from the target and from history, and plans. */
export async function planRound(pass: Pass, scene: Scene, refusals: readonly Stop[]): Promise<Plan> {
  const { history, head, target, signal } = pass;
  const commitOf = (entry: Entry) => (scene.inventory ? revisionOf(entry, scene.inventory) : "");
  const before = (entry: Entry) => history.before(entry, commitOf(entry), scene.live.served);
  const current = head.targets.get(scene.target.name);
  const isHealingOnly = !isValid(current);
  const baselineAt: BaselineAt = ({ name }, commit) =>
    history.baseline(name, commit, isHealingOnly ? undefined : current, scene.live.served);
  const compared = await pass.assessor.assess({ scene, target, before, signal, abandoned: pass.abandoned });

  const evidence = isHealingOnly ? undefined : await gatherEvidence(pass, scene, baselineAt);
  const assessments = new Map(await reviewed(scene, compared, baselineAt));
  // Providers see refused applies too.
  for (const step of refusals.filter(({ id, action }) => action === "fail" && assessments.get(id)?.step))
    assessments.set(step.id, { ...assessments.get(step.id), step });
  const plan = makePlan(scene, assessments, evidence);
  const refused = new Map(refusals.map((stop) => [stop.id, stop]));
  const steps: Step[] = [];
  for (const step of plan.steps) {
    if (isHealingOnly && isApply(step) && step.cause === "git") steps.push(waitForFix(step));
    else steps.push((isWrite(step) && refused.get(step.id)) || (await checkContents(pass, scene, step)));
  }
  // Drift that is held is still drift.
  const drift = [...compared.values()].flatMap(({ step }) =>
    step && isApply(step) && step.cause === "drift" ? step : [],
  );
  return paced(scene, { ...plan, steps, drift }, pass, baselineAt);
}

function waitForFix({ id }: Write): Stop {
  return { action: "wait", id, reason: "It waits for a commit without errors." };
}

async function checkContents({ target, signal }: Pass, scene: Scene, step: Step): Promise<Step> {
  if (!isContainerDeletion(step)) return step;
  const contents = await orRefusal(target.contents(step.live, signal));
  if (!(contents instanceof Refusal)) return whileProtectedInside(scene, step, contents) ?? step;
  return { action: "fail", id: step.id, reason: `It is kept, because what it holds is unknown: ${contents.message}` };
}
