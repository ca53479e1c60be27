import { groupBy } from "../model/collections.ts";
import { removedGroups } from "../model/machines.ts";
import { isApply } from "../model/step.ts";
import type { Unit } from "../model/unit.ts";
import { type Assessment, ownerLookup } from "../plan/plan.ts";
import { unwantedEntries } from "../plan/removals.ts";
import { type Baseline, poolName, review } from "../plan/review.ts";
import { revisionOf, type Scene } from "../plan/scene.ts";

export type BaselineAt = (unit: Unit, commit: string) => Promise<Baseline>;

/** The assessments, with a Stop on the root of each unit whose change must not be applied. */
export async function reviewed(scene: Scene, assessments: ReadonlyMap<string, Assessment>, baselineAt: BaselineAt) {
  const isOnlyReported = (cause: string) => cause === "drift" && scene.target.drift === "report";
  const writes = [...assessments.values()].flatMap(({ step }) =>
    step && isApply(step) && !isOnlyReported(step.cause) ? step : [],
  );
  if (writes.length === 0) return assessments;
  const ownerOf = ownerLookup(scene);
  const byUnit = groupBy(writes, ({ id }) => ownerOf(id).unit);
  const result = new Map(assessments);
  for (const unit of scene.units) {
    const own = byUnit.get(unit.name);
    if (!own) continue;
    // The root too: a change that only adds members has no entry of its own to date it.
    const edited =
      own.some(({ cause }) => cause === "git") && scene.live.get(unit.name).state === "present"
        ? [unit.name, ...own.map(({ id }) => id)]
        : [];
    const baselines = await Promise.all(commitsOf(scene, edited).map((commit) => baselineAt(unit, commit)));
    const step = review(scene, unit, own, baselines);
    if (step) result.set(unit.name, { ...result.get(unit.name), step });
  }
  return result;
}

function commitsOf({ inventory }: Scene, ids: readonly string[]): string[] {
  const entries = ids.flatMap((id) => inventory?.entries.get(id) ?? []);
  return inventory ? [...new Set(entries.map((entry) => revisionOf(entry, inventory)))] : [];
}

/** For the objects of pools that have left a unit which stays: the name by which such a pool can be approved too. */
export async function droppedPoolNames(scene: Scene, baselineAt: BaselineAt): Promise<Map<string, string>> {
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
