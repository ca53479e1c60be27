// Says what is to become of an object that the entry points of its target no longer reach.

import type { DesiredTarget } from "../desired/fleet.ts";
import { memoized } from "../lib/collections.ts";
import { allTrails, type Origin, originsAbove, type Trail } from "../model/entry-point.ts";
import type { TargetConfig } from "../model/fleet.ts";
import type { RemovedObject } from "../plan/lookups.ts";

type Fate = Pick<RemovedObject, "isKept" | "doubt" | "origin">;

const NO_TRAILS: readonly Trail[] = [];
const trailsById = memoized(
  (trails: readonly Trail[]) =>
    new Map(
      allTrails(trails)
        .reverse()
        .map((trail) => [trail.id, trail]),
    ),
);

/** `origin` and `before` are the object's origin and its target's settings at the commit that it was applied from. */
export function fateOf(origin: Origin | undefined, before: TargetConfig | undefined, now: DesiredTarget): Fate {
  if (before && readsOtherwise(before, now.config)) {
    return { origin, doubt: "It is gone only since the target's follow setting has changed, and may still be wanted." };
  }
  if (!origin) return {};
  const starts = now.followed?.trails ?? NO_TRAILS;
  const trails = trailsById(starts);
  const chain = originsAbove(origin).map(({ entryPoint }) => ({ past: entryPoint, trail: trails.get(entryPoint.id) }));
  const incomplete = [...chain.map(({ trail }) => trail), ...starts].find((trail) => trail?.isIncomplete);
  if (incomplete)
    return { origin, doubt: `Part of ${incomplete.label} could not be read, so it may still have this object.` };

  const [{ trail: own } = { trail: undefined }] = chain;
  const goesElsewhere = own !== undefined && own.cluster !== (now.config.destination ?? "");
  if (goesElsewhere || chain.some(({ trail }) => trail?.leftBecause)) return { isKept: true };
  // The first entry point that git still has decides, unless one below it was to leave its objects behind.
  const deciding = chain.find(({ past, trail }) => trail?.entryPoint || past.keepsOrphans);
  const entryPoint = deciding?.trail?.entryPoint;
  const isKept = entryPoint ? entryPoint.keepsDropped && !(origin.isHook && own) : deciding !== undefined;
  const asking = chain
    .map(({ past, trail }) => trail?.entryPoint ?? past)
    .slice(0, deciding ? chain.indexOf(deciding) + 1 : undefined)
    .find(({ asksBeforePruning }) => asksBeforePruning);
  const { suspension: _, ...past } = origin.entryPoint;
  return {
    isKept,
    doubt: asking && `${asking.label} ${asking.asksBeforePruning}.`,
    origin: {
      ...origin,
      entryPoint: { ...past, ...(entryPoint?.suspension && { suspension: entryPoint.suspension }) },
    },
  };
}

/** A further path takes nothing away. */
function readsOtherwise(before: TargetConfig, now: TargetConfig): boolean {
  if (!before.follow) return now.follow !== undefined;
  return before.destination !== now.destination || before.follow.some((path) => !now.follow?.includes(path));
}
