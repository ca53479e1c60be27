// Every guard, in the order in which they run.

import type { Guard } from "../guard.ts";
import { approvals } from "./approvals.ts";
import { brokenCommit } from "./broken-commit.ts";
import { changeReview } from "./change-review.ts";
import { contentsFirst, desiredContents, protectedContents } from "./containers.ts";
import { controllersLast } from "./controllers.ts";
import { clustersFirst, rootsFirst, stillNeeded } from "./dependents.ts";
import { driftBackoff } from "./drift-backoff.ts";
import { duplicates } from "./duplicates.ts";
import { entryPointOrder, suspendedEntryPoints } from "./entry-points.ts";
import { garbageCollection } from "./garbage-collection.ts";
import { handsOff } from "./hands-off.ts";
import { ignoredLists } from "./ignored-lists.ts";
import { inUse } from "./in-use.ts";
import { machineEffects } from "./machine-effects.ts";
import { refusedApplies, refusedWrites } from "./refusals.ts";
import { rollout } from "./rollout.ts";
import { successors } from "./successors.ts";
import { suspendedUnits } from "./suspension.ts";
import { providerSteps, wholeUnit } from "./units.ts";

export const GUARDS: readonly Guard[] = [
  // May the unit's change be made at all?
  changeReview,
  handsOff,
  ignoredLists,
  refusedApplies,
  wholeUnit,
  providerSteps,

  // May the object be deleted? `desiredContents` comes first, so that nobody is asked for an approval that cannot help.
  desiredContents,
  approvals,
  rootsFirst,
  stillNeeded,
  clustersFirst,
  controllersLast,
  contentsFirst,

  // Can the write succeed in this pass?
  brokenCommit,
  refusedWrites,
  driftBackoff,

  // What would the very request do to the live objects? These need no history.
  protectedContents,
  inUse,
  garbageCollection,
  machineEffects,
  duplicates,

  // Is it time for the write? These only delay what the guards above have passed.
  suspendedEntryPoints,
  entryPointOrder,
  rollout,
  suspendedUnits,
  successors,
];

/** A pass that writes nothing shows each write that is still to come, even one that would wait for its turn. */
export const NOT_FOR_READ_ONLY: readonly Guard[] = [entryPointOrder, rollout];

/** `plan` follows a change to its end, whenever that comes. reconcile/offline-plan.ts says what would wait. */
export const NOT_FOR_OFFLINE: readonly Guard[] = [suspendedEntryPoints, entryPointOrder, rollout, suspendedUnits];

export function without(guards: readonly Guard[], omitted: readonly Guard[]): Guard[] {
  return guards.filter((guard) => !omitted.includes(guard));
}
