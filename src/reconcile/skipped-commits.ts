// Lets a commit pass a target that it does not touch, without a pass and without a request.

import { isDeepStrictEqual } from "node:util";
import type { DesiredTarget } from "../desired/fleet.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import type { Inventory, InventoryHeader } from "../model/inventory.ts";
import { isOpen } from "../model/rollout.ts";
import type { TargetStatus } from "../model/status.ts";
import type { Head, Outcome, ReconcileRequest } from "./context.ts";

export interface SkippedCommits {
  /** Call this after each pass. There is no outcome if the target could not be used. */
  passed(request: ReconcileRequest, status: TargetStatus, outcome: Outcome | undefined): void;
  /** The status that a pass at this commit would give, or undefined if it takes a pass to tell. */
  statusAt(head: Head, target: TargetConfig, last: TargetStatus): TargetStatus | undefined;
}

/** What the last pass found, if it left nothing to do. */
interface AtRest {
  fleet: Fleet;
  target: TargetConfig;
  desired: DesiredTarget;
  header: InventoryHeader;
}

export function createSkippedCommits(): SkippedCommits {
  let atRest: AtRest | undefined;

  return {
    passed({ head, target }, status, outcome) {
      const desired = head.desired.targets.get(target.name);
      const header = outcome?.input.inventory?.header;
      // Variables that come from the cluster are not watched, so each commit reads them again.
      const isComplete = desired && !desired.followed?.liveIds.length;
      atRest =
        isComplete && header && isAtRest(status, outcome) ? { fleet: head.fleet, target, desired, header } : undefined;
    },
    statusAt({ info, fleet, desired }, target, last) {
      if (!atRest || !info || desired.targets.get(target.name) !== atRest.desired) return undefined;
      if (fleet !== atRest.fleet || !isDeepStrictEqual(target, atRest.target)) return undefined;
      const { subject, author, committedAt, inventoryRevision, ...rest } = last;
      const stored = atRest.header.revision;
      return {
        ...rest,
        ...info,
        appliedRevision: info.revision,
        ...(stored !== info.revision && { inventoryRevision: stored }),
      };
    },
  };
}

/**
 * The inventory as the skipped passes would have left it. The next pass that may write stores that.
 * The status tells of them, so that they still count after a restart, when the older commit may be gone.
 */
export function withSkippedCommits(
  inventory: Inventory | undefined,
  published: TargetStatus | undefined,
): Inventory | undefined {
  const latest = published?.appliedRevision;
  if (!inventory || !latest || inventory.header.appliedRevision !== inventory.header.revision) return inventory;
  if (inventory.header.revision !== published.inventoryRevision) return inventory;
  return { ...inventory, header: { ...inventory.header, revision: latest, appliedRevision: latest } };
}

function isAtRest(status: TargetStatus, { input, plan }: Outcome): boolean {
  const isWatched = input.live.changed !== undefined;
  const isDone = status.state === "synced" && status.appliedRevision === status.revision && plan.steps.length === 0;
  // An old template that is still in use has no step, and keeps the commit that it was applied from.
  const hasLeftovers = input.inventory?.entries.size !== input.desired.size;
  const isRolling = plan.rolling.size > 0 || (status.rollouts ?? []).some(isOpen);
  return isWatched && isDone && !input.isReadOnly && !hasLeftovers && !isRolling;
}
