import { groupBy } from "../model/collections.ts";
import { isApply } from "../model/step.ts";
import type { Unit } from "../model/unit.ts";
import { rootOf } from "../model/unit.ts";
import { type Assessment, ownerLookup } from "../plan/plan.ts";
import { type Baseline, review } from "../plan/review.ts";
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
    const root = rootOf(unit);
    // The root too: a change that only adds members has no entry of its own to date it.
    const edited =
      own.some(({ cause }) => cause === "git") && scene.live.get(root).state === "present"
        ? [root, ...own.map(({ id }) => id)]
        : [];
    const baselines = await Promise.all(commitsOf(scene, edited).map((commit) => baselineAt(unit, commit)));
    const step = review(scene, unit, own, baselines);
    if (step) result.set(root, { ...result.get(root), step });
  }
  return result;
}

export function commitsOf({ inventory }: Scene, ids: readonly string[]): string[] {
  const entries = ids.flatMap((id) => inventory?.entries.get(id) ?? []);
  return inventory ? [...new Set(entries.map((entry) => revisionOf(entry, inventory)))] : [];
}
