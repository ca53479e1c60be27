import type { DesiredFleet, Loader } from "../desired/load.ts";
import type { DesiredUnits } from "../desired/units.ts";
import type { Backend } from "../model/backend.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import type { Inventory } from "../model/inventory.ts";
import type { Stop, Write } from "../model/step.ts";
import type { Pacer } from "../plan/guards/rollout.ts";
import type { PlanInput } from "../plan/input.ts";
import type { Plan } from "../plan/plan.ts";
import type { Differ } from "./dry-run.ts";
import type { History } from "./history.ts";

export interface Pass extends Pacer {
  loader: Loader;
  target: Backend;
  differ: Differ;
  history: History;
  /** If the target has errors at this commit, each object is checked against the commit that it was applied from. */
  head: DesiredFleet;
  /** Undefined for a working tree, which is never applied. */
  commit: string | undefined;
  fleet: Fleet;
  config: TargetConfig;
  formerUids: PlanInput["formerUids"];
  /** What failed for good at this commit. */
  abandoned: ReadonlyMap<string, Stop>;

  adopt: boolean;
  refresh: boolean;
  /** Asked before the first write to a target that has no inventory. */
  confirm?: ((plan: Plan) => Promise<boolean>) | undefined;
  now(): Date;
  superseded(): boolean;
  /** Told which objects matter, before they are read. */
  onScene(desired: DesiredUnits, inventory: Inventory | undefined): void;
  onWritten(write: Write, done: number, total: number): void;
  signal: AbortSignal;
}

export interface Outcome {
  /** How things stand at the end, and what is left to do. */
  input: PlanInput;
  plan: Plan;
  written: readonly Write[];
  /** Set if the target belongs to someone else, so that nothing was written. */
  foreignOwner: string | undefined;
  /** Writes were left because time was up: a newer commit came, or the objects keep changing. */
  unfinished: boolean;
}
