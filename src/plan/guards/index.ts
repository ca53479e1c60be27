// Every guard, in the order in which they run.

import type { Guard } from "../guard.ts";
import { approvals } from "./approvals.ts";
import { brokenCommit } from "./broken-commit.ts";
import { contentsFirst, desiredContents, protectedContents } from "./containers.ts";
import { clustersFirst, rootsFirst, stillNeeded, successors } from "./dependents.ts";
import { driftBackoff } from "./drift-backoff.ts";
import { machineChanges } from "./machines.ts";
import { refusedApplies, refusedWrites } from "./refusals.ts";
import { rollout } from "./rollout.ts";
import { suspendedUnits } from "./suspension.ts";
import { providerSteps, wholeUnit } from "./units.ts";

export const GUARDS: readonly Guard[] = [
  // May the unit's change be made at all?
  machineChanges,
  refusedApplies,
  wholeUnit,
  providerSteps,

  // May the object be deleted? `desiredContents` comes first, so that nobody is asked for an approval that cannot help.
  desiredContents,
  approvals,
  rootsFirst,
  stillNeeded,
  clustersFirst,
  contentsFirst,

  // Can the write succeed in this pass?
  brokenCommit,
  refusedWrites,
  protectedContents,

  // Is it time for the write?
  driftBackoff,
  rollout,
  suspendedUnits,
  successors,
];

/**
 * For a pass that writes nothing: `diff`, `--report-only` and a suspended target.
 * It shows each write that is still to come, and not that the write would wait for its turn or for its successor.
 */
export const NOT_FOR_READ_ONLY: readonly Guard[] = [rollout, successors];

/**
 * For `plan`, which sees no cluster. It cannot know what others keep in a Namespace, or which unit is suspended, and
 * it does not report waits for a successor. reconcile/offline-plan.ts stands in for `machineChanges` and `rollout`.
 */
export const NOT_FOR_OFFLINE: readonly Guard[] = [
  machineChanges,
  protectedContents,
  rollout,
  suspendedUnits,
  successors,
];

export function without(guards: readonly Guard[], omitted: readonly Guard[]): Guard[] {
  return guards.filter((guard) => !omitted.includes(guard));
}
