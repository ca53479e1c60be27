import { groupBy, lazy } from "../lib/collections.ts";
import type { Entry, Removal, Rolling } from "../model/inventory.ts";
import type { Delete } from "../model/step.ts";
import { type Create, isApply, isStop, isWrite, type Step, type Stop, type Update, type Write } from "../model/step.ts";
import { type Evidence, seekConsent } from "./guards/approvals.ts";
import { afterTheirContents, whileWantedInside } from "./guards/containers.ts";
import { afterTheirClusters, afterTheirRoots, whileNeeded } from "./guards/dependents.ts";
import type { Scene } from "./input.ts";
import { proposeRemovals } from "./prune.ts";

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
  /** By unit, on a paced target: those that are under way once the writes have run. */
  rolling?: ReadonlyMap<string, Rolling>;
}

/** Puts together what to do. Without `evidence`, nothing is removed. */
export function makePlan(
  scene: Scene,
  assessments: ReadonlyMap<string, Assessment>,
  evidence: Evidence | undefined,
): Omit<Plan, "drift"> {
  const applies = [...assessments.values()].flatMap(({ step }) => step ?? []);
  const removals = evidence ? proposeRemovals(scene, evidence.departures) : { steps: [], forget: [] };
  const amended = amendByUnit(scene, [...applies, ...removals.steps]);
  const routine = new Set(amended.filter((step) => step.action === "delete" && step.routine).map(({ id }) => id));
  const candidates = removals.steps.flatMap(
    ({ action, id }) => (action === "delete" && !routine.has(id) && scene.inventory?.entries.get(id)) || [],
  );
  const { holds, marks } = seekConsent(scene, candidates, evidence ?? { departures: new Map(), poolNames: new Map() });
  const consented = amended
    .map((step) => whileWantedInside(scene, step))
    .map((step) => (step.action === "delete" && withConsequence(holds.get(step.id), step)) || step);
  return {
    assessments,
    steps: [afterTheirRoots, whileNeeded, afterTheirClusters, afterTheirContents].reduce(
      (steps, guard) => guard(scene, steps),
      consented,
    ),

    forget: removals.forget,
    marks,
  };
}

function withConsequence(hold: Stop | undefined, { consequence }: Delete): Stop | undefined {
  return hold && consequence ? { ...hold, reason: `${consequence} ${hold.reason}` } : hold;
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
  const { fleet, target, live, now, wanted, inventory } = scene;
  const entries = inventory?.entries ?? new Map<string, Entry>();
  const units = new Map(scene.units.map((unit) => [unit.name, unit]));
  const members = lazy(() => groupBy(new Set([...wanted.keys(), ...entries.keys()]), (id) => ownerOf(id).unit));
  const stepped = new Set(steps.map(({ id }) => id));
  const hasStep = (id: string) => stepped.has(id);
  const known = lazy(() => [...members().keys()].filter((name) => wanted.has(name) || entries.has(name)));
  return [...groupBy(steps, ({ id }) => ownerOf(id).unit)].flatMap(([name, own]) => {
    const { provider: providerName } = ownerOf(own[0].id);
    const provider = scene.providers.find((each) => each.name === providerName);
    const obstacle = own.find((step) => isStop(step) && scene.wanted.has(step.id));
    // Half of a change can be worse than none.
    const whole = obstacle ? own.map((step) => (isWrite(step) ? waitFor(obstacle.id, step) : step)) : own;
    const unit = units.get(name);
    const policy = (unit ?? entries.get(name) ?? entries.get(own[0].id))?.policy;
    const context = {
      name,
      unit,
      units: scene.units,
      hasStep,
      members: () => members().get(name) ?? [],
      known,
      policy,
      fleet,
      target,
      live,
      now,
    };
    return provider?.steps?.(whole, context) ?? whole;
  });
}

export function waitFor(other: string, { id }: Write): Stop {
  return { action: "wait", id, reason: `It changes together with ${other}, which cannot be applied now.` };
}

export function dueWrites({ target }: Scene, steps: readonly Step[]): Write[] {
  return steps
    .filter(isWrite)
    .filter((write) => !isApply(write) || write.cause === "git" || target.drift === "correct");
}
