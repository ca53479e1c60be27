import { orRefusal, Refusal } from "../model/fault.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import type { Entry, Inventory } from "../model/inventory.ts";
import { isApply, isWrite, type Step, type Stop, type Write } from "../model/step.ts";
import type { Target } from "../model/target.ts";
import { isContainerDeletion, whileProtectedInside } from "../plan/guards/containers.ts";
import { makePlan, type Plan } from "../plan/plan.ts";
import { revisionOf, type Scene } from "../plan/scene.ts";
import type { Assessor } from "./assess.ts";
import { gatherEvidence } from "./evidence.ts";
import type { History } from "./history.ts";
import type { Pacer } from "./pace.ts";
import { paced } from "./pace.ts";
import { type BaselineAt, reviewed } from "./review.ts";
import { type Engine, isValid, type Revision } from "./revision.ts";
import type { Desired } from "./units.ts";

export interface Pass extends Pacer {
  engine: Engine;
  target: Target;
  assessor: Assessor;
  history: History;
  /** If the target has errors at this commit, each object is checked against the commit that it was applied from. */
  head: Revision;
  /** Undefined for a working tree, which is never applied. */
  commit: string | undefined;
  fleet: Fleet;
  config: TargetConfig;
  formerUids: Scene["formerUids"];
  /** What failed for good at this commit. */
  abandoned: ReadonlyMap<string, Stop>;

  adopt: boolean;
  refresh: boolean;
  /** Asked before the first write to a target that has no inventory. */
  confirm?: ((plan: Plan) => Promise<boolean>) | undefined;
  now(): Date;
  superseded(): boolean;
  /** Told which objects matter, before they are read. */
  onScene(desired: Desired, inventory: Inventory | undefined): void;
  onWritten(write: Write, done: number, total: number): void;
  signal: AbortSignal;
}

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
