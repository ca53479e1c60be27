import { groupBy } from "../model/collections.ts";
import type { Entry, Removal } from "../model/inventory.ts";
import { type Create, isApply, isStop, isWrite, type Step, type Stop, type Update, type Write } from "../model/step.ts";
import { seekConsent } from "./guards/consent.ts";
import { afterTheirContents, whileWantedInside } from "./guards/containers.ts";
import { afterTheirRoots, whileNeeded } from "./guards/dependents.ts";
import { type Departure, proposeRemovals } from "./removals.ts";
import type { Scene } from "./scene.ts";

/** How one wanted object stands. Without a step, it is in sync. */
export interface Assessment {
  step?: Step;
  /** Present if the object exists. */
  uid?: string | undefined;
  digests?: NonNullable<Entry["settled"]>;
}

export interface Plan {
  assessments: ReadonlyMap<string, Assessment>;
  /** At most one for each object. */
  steps: readonly Step[];
  /** All drift, whether or not it may be corrected. */
  drift: readonly (Create | Update)[];
  forget: readonly string[];
  marks: ReadonlyMap<string, Removal>;
}

/** Puts together what to do. Without `departures`, nothing is removed. */
export function makePlan(
  scene: Scene,
  assessments: ReadonlyMap<string, Assessment>,
  departures: ReadonlyMap<string, Departure> | undefined,
): Plan {
  const applies = [...assessments.values()].flatMap(({ step }) => step ?? []);
  const removals = departures ? proposeRemovals(scene, departures) : { steps: [], forget: [] };
  const candidates = removals.steps.flatMap(
    ({ action, id }) => (action === "delete" && scene.inventory?.entries.get(id)) || [],
  );
  const { holds, marks } = seekConsent(scene, candidates, departures ?? new Map());
  const consented = amendByUnit(scene, [...applies, ...removals.steps])
    .map((step) => whileWantedInside(scene, step))
    .map((step) => (step.action === "delete" && holds.get(step.id)) || step);
  return {
    assessments,
    steps: [afterTheirRoots, whileNeeded, afterTheirContents].reduce((steps, guard) => guard(scene, steps), consented),
    drift: applies.filter(isApply).filter(({ cause }) => cause === "drift"),
    forget: removals.forget,
    marks,
  };
}

/** The unit that each object belongs to, or belonged to when git last had it. */
export function ownerLookup({ units, inventory }: Scene): (id: string) => Pick<Entry, "unit" | "provider"> {
  const wanted = new Map<string, Pick<Entry, "unit" | "provider">>();
  for (const { name, provider, members } of units) {
    for (const { id } of members) wanted.set(id, { unit: name, provider });
  }
  return (id) => wanted.get(id) ?? inventory?.entries.get(id) ?? { unit: id, provider: "" };
}

function amendByUnit(scene: Scene, steps: readonly Step[]): Step[] {
  if (steps.length === 0) return [];
  const ownerOf = ownerLookup(scene);
  return [...groupBy(steps, ({ id }) => ownerOf(id).unit)].flatMap(([name, own]) => {
    const { provider: providerName } = ownerOf(own[0].id);
    const provider = scene.providers.find((each) => each.name === providerName);
    const obstacle = own.find((step) => isStop(step) && scene.wanted.has(step.id));
    // Half of a change can be worse than none.
    const whole = obstacle ? own.map((step) => (isWrite(step) ? waitFor(obstacle.id, step) : step)) : own;
    return provider?.steps?.(whole, { name, live: scene.live }) ?? whole;
  });
}

export function waitFor(other: string, { id }: Write): Stop {
  return { action: "wait", id, reason: `It changes together with ${other}, which cannot be applied now.` };
}
