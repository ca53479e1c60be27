import type { Engine, Revision } from "../desired/load.ts";
import type { Desired } from "../desired/units.ts";
import type { Target } from "../model/backend.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import type { Inventory } from "../model/inventory.ts";
import type { Stop, Write } from "../model/step.ts";
import type { Pacer } from "../plan/guards/rollout.ts";
import type { Scene } from "../plan/input.ts";
import type { Plan } from "../plan/plan.ts";
import type { Assessor } from "./dry-run.ts";
import type { History } from "./history.ts";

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

export interface Outcome {
  /** How things stand at the end, and what is left to do. */
  scene: Scene;
  plan: Plan;
  written: readonly Write[];
  /** Set if the target belongs to someone else, so that nothing was written. */
  foreignOwner: string | undefined;
  /** Writes were left because time was up: a newer commit came, or the objects keep changing. */
  unfinished: boolean;
}
