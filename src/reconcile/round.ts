import { orRefusal, Refusal } from "../model/fault.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import type { Entry, Inventory } from "../model/inventory.ts";
import { isReferenceOnly } from "../model/object.ts";
import { isApply, isWrite, type Step, type Stop, type Write } from "../model/step.ts";
import type { Target } from "../model/target.ts";
import { isContainerDeletion, whileProtectedInside } from "../plan/guards/containers.ts";
import { makePlan, type Plan } from "../plan/plan.ts";
import { type Departure, unwantedEntries } from "../plan/removals.ts";
import { revisionOf, type Scene } from "../plan/scene.ts";
import type { Assessor } from "./assess.ts";
import type { History } from "./history.ts";
import { type BaselineAt, droppedPoolNames, reviewed } from "./review.ts";
import { type Engine, isValid, type Revision } from "./revision.ts";
import type { Desired } from "./units.ts";

export interface Pass {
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
  readOnly: boolean;
  adopt: boolean;
  refresh: boolean;
  /** Asked before the first write to a target that has no inventory. */
  confirm?: ((plan: Plan) => Promise<boolean>) | undefined;
  now(): Date;
  superseded(): boolean;
  /** Told which objects matter, before they are read. */
  onScene(desired: Desired, inventory: Inventory | undefined): void;
  onProgress(done: number, total: number): void;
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
  const compared = await pass.assessor.assess({ scene, target, before, signal });

  const departures = new Map<string, Departure>();
  for (const entry of isHealingOnly ? [] : unwantedEntries(scene)) {
    const then = await before(entry);
    // A working tree need not have the history that the daemon has.
    const assumed = then === "lost" && pass.commit === undefined ? "assumed" : then;
    departures.set(entry.id, {
      before: assumed,
      stillIn: await history.stillIn(entry, commitOf(entry), head),
      isReference: isReferenceOnly(current?.manifests.get(entry.id)?.object),
    });
  }

  const evidence = isHealingOnly ? undefined : { departures, poolNames: await droppedPoolNames(scene, baselineAt) };
  const plan = makePlan(scene, await reviewed(scene, compared, baselineAt), evidence);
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
  return { ...plan, steps, drift };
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
