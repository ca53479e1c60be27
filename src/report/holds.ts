// Picks and orders the holds that a report shows, and collects their approvals.

import { groupBy } from "../lib/collections.ts";
import type { Hold } from "../model/offline-plan.ts";

interface Approvable {
  approval?: string | undefined;
}

/** Puts the holds that the reader can approve first. The others only wait for the decision on another object. */
export function approvableFirst<Held extends Approvable>(held: readonly Held[]): Held[] {
  return [...held.filter(({ approval }) => approval), ...held.filter(({ approval }) => !approval)];
}

/** The lines to paste, each once. */
export function approvalsOf(held: readonly Approvable[]): string[] {
  return [...new Set(held.flatMap(({ approval }) => approval ?? []))];
}

/** Leaves out the holds of a plan that only follow from another hold on their unit. Approvable ones come first. */
export function decisiveHolds(held: readonly Hold[]): Hold[] {
  const decisive = [...groupBy(held, ({ target, unit }) => `${target} ${unit}`).values()].flatMap((ofUnit) => {
    const root = ofUnit.find(({ object, unit }) => object === unit);
    if (!root) return ofUnit;
    function follows({ object, reason, approval }: Hold): boolean {
      if (approval) return approval === root?.approval;
      return (
        reason === root?.reason || ofUnit.some((other) => other.object !== object && reason.includes(other.object))
      );
    }
    return [root, ...ofUnit.filter((hold) => hold !== root && !follows(hold))];
  });
  return approvableFirst(decisive);
}
