import { Fault, orRefusal, Refusal } from "../model/fault.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import type { Entry, Inventory } from "../model/inventory.ts";
import { type ObjectType, typeOfId } from "../model/object.ts";
import { isApply, isWrite, type Step, type Stop, type Write } from "../model/step.ts";
import type { ServedKinds, Target } from "../model/target.ts";
import { isContainerDeletion, whileProtectedInside } from "../plan/guards/containers.ts";
import { makePlan, type Plan } from "../plan/plan.ts";
import { type Departure, unwantedEntries } from "../plan/removals.ts";
import { revisionOf, type Scene } from "../plan/scene.ts";
import type { Assessor } from "./assess.ts";
import { type Desired, type History, withMembers } from "./history.ts";
import { type Engine, isValid, type Revision } from "./revision.ts";

// The reading half of a pass: look at the target, and gather what the pure planner needs.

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
  superseded(): boolean;
  /** Told which objects matter, before they are read. */
  onScene(desired: Desired, inventory: Inventory | undefined): void;
  onProgress(done: number, total: number): void;
  signal: AbortSignal;
}

export async function observe(pass: Pass, refresh: boolean): Promise<Scene> {
  const { engine, target, signal } = pass;
  const served = await target.connect(refresh, signal);
  const inventory = await target.loadInventory(signal).catch(inventoryFault(target, "read"));
  const current = pass.head.targets.get(pass.config.name);
  const desired = isValid(current)
    ? pass.history.desired(current, served)
    : await asLastApplied(pass.history, inventory, served);
  pass.onScene(desired, inventory);

  const types = new Map<string, ObjectType>();
  const note = ({ apiVersion, kind }: ObjectType) => types.set(`${apiVersion} ${kind}`, { apiVersion, kind });
  for (const { object } of desired.wanted.values()) note(object);
  for (const { id, apiVersion } of inventory?.entries.values() ?? [])
    if (!desired.wanted.has(id)) note(typeOfId(id, apiVersion));
  const live = await target.observe([...types.values()], signal);
  const { fleet, config, adopt, formerUids } = pass;
  return {
    ...desired,
    fleet,
    target: config,
    providers: engine.providers,
    traits: engine.traits,
    inventory,
    live,
    adopt,
    formerUids,
  };
}

/** Each object as git had it when it was last applied in full. */
async function asLastApplied(
  history: History,
  inventory: Inventory | undefined,
  served: ServedKinds,
): Promise<Desired> {
  if (!inventory) return withMembers([]);
  const applied = [...inventory.entries.values()].filter((entry) => entry.settled && !entry.removal);
  const commits = new Map(applied.map((entry) => [entry.id, revisionOf(entry, inventory)]));
  const units = new Map<string, Desired["units"][number]>();
  for (const commit of new Set(commits.values())) {
    for (const unit of (await history.desiredAt(commit, served))?.units ?? []) {
      const [root, ...others] = unit.members.filter(({ id }) => commits.get(id) === commit);
      if (root?.id === unit.name) units.set(unit.name, { ...unit, members: [root, ...others] });
    }
  }
  return withMembers([...units.values()]);
}

export async function planRound(pass: Pass, scene: Scene, refusals: readonly Stop[]): Promise<Plan> {
  const { history, head, target, signal } = pass;
  const commitOf = (entry: Entry) => (scene.inventory ? revisionOf(entry, scene.inventory) : "");
  const before = (entry: Entry) => history.before(entry, commitOf(entry), scene.live.served);
  const assessments = await pass.assessor.assess({ scene, target, before, signal });
  const isHealingOnly = !isValid(head.targets.get(scene.target.name));

  const departures = new Map<string, Departure>();
  for (const entry of isHealingOnly ? [] : unwantedEntries(scene)) {
    const then = await before(entry);
    // A working tree need not have the history that the daemon has.
    const assumed = then === "lost" && pass.commit === undefined ? "assumed" : then;
    departures.set(entry.id, { before: assumed, stillIn: await history.stillIn(entry, commitOf(entry), head) });
  }

  const plan = makePlan(scene, assessments, isHealingOnly ? undefined : departures);
  const refused = new Map(refusals.map((stop) => [stop.id, stop]));
  const steps: Step[] = [];
  for (const step of plan.steps) {
    if (isHealingOnly && isApply(step) && step.cause === "git") steps.push(waitForFix(step));
    else steps.push((isWrite(step) && refused.get(step.id)) || (await checkContents(pass, scene, step)));
  }
  return { ...plan, steps };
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

/** Without its inventory, nothing on a target is safe to touch. */
export function inventoryFault({ address }: Target, verb: string): (cause: unknown) => never {
  return (cause) => {
    throw cause instanceof Refusal
      ? new Fault(`Cannot ${verb} the inventory at ${address}: ${cause.message}`, { cause })
      : cause;
  };
}
