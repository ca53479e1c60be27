import { groupBy } from "../model/collections.ts";
import { removedGroups } from "../model/machines.ts";
import { isReferenceOnly } from "../model/object.ts";
import type { Evidence } from "../plan/guards/consent.ts";
import type { Departure } from "../plan/removals.ts";
import { unwantedEntries } from "../plan/removals.ts";
import { poolName } from "../plan/review.ts";
import type { Scene } from "../plan/scene.ts";
import type { History } from "./history.ts";
import type { BaselineAt } from "./review.ts";
import { commitsOf } from "./review.ts";
import type { Revision } from "./revision.ts";

/** What git's history says of everything that the inventory has and git no longer wants. */
export async function gatherEvidence(
  { history, head, commit }: { history: History; head: Revision; commit: string | undefined },
  scene: Scene,
  baselineAt: BaselineAt,
): Promise<Evidence> {
  const departures = new Map<string, Departure>();
  for (const entry of unwantedEntries(scene)) {
    const [appliedFrom = ""] = commitsOf(scene, [entry.id]);
    const then = await history.before(entry, appliedFrom, scene.live.served);
    // A working tree need not have the history that the daemon has.
    const isForgiven = then === "lost" && commit === undefined;
    // Nor can history show members that depended on what was live.
    const wasSettled =
      !then && (await history.baseline(entry.unit, appliedFrom, undefined, scene.live.served)).unit?.settle;
    departures.set(entry.id, {
      before: isForgiven || wasSettled ? "assumed" : then,
      stillIn: await history.stillIn(entry, appliedFrom, head),
      isReference: isReferenceOnly(head.targets.get(scene.target.name)?.manifests.get(entry.id)?.object),
    });
  }
  return { departures, poolNames: await droppedPoolNames(scene, baselineAt) };
}

/** For the objects of pools that have left a unit which stays: the name by which such a pool can be approved too. */
async function droppedPoolNames(scene: Scene, baselineAt: BaselineAt): Promise<Map<string, string>> {
  const dropped = groupBy(unwantedEntries(scene), ({ unit }) => unit);
  const names = new Map<string, string>();
  for (const unit of dropped.size > 0 ? scene.units : []) {
    for (const commit of commitsOf(scene, dropped.get(unit.name)?.map(({ id }) => id) ?? [])) {
      const before = (await baselineAt(unit, commit)).unit?.machines?.() ?? [];
      for (const { id = "", name } of removedGroups(before, unit.machines?.() ?? []))
        names.set(id, poolName(unit.name, name));
    }
  }
  return names;
}
