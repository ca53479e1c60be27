// Applies objects as their entry points ask: after their dependencies, wave by wave, and not while suspended.

import { groupBy, memoized } from "../../lib/collections.ts";
import { presentObject } from "../../model/backend.ts";
import { type EntryPoint, type Origin, originsAbove } from "../../model/entry-point.ts";
import { describeId } from "../../model/short-names.ts";
import { comesFromGit, isPrune, isWrite, type Step } from "../../model/step.ts";
import { rootOf, type Unit } from "../../model/unit.ts";
import type { Guard, PlanNotes } from "../guard.ts";
import { type Delay, liveHealth } from "../health.ts";
import type { PlanInput } from "../input.ts";
import { delayed, isDue, waitUntilGone } from "../steps.ts";

/** A unit below an entry point. `origin` is that of the unit, or of the entry point through which it is reached. */
interface Reached {
  unit: Unit;
  origin: Origin;
  isDirect: boolean;
}

const NOT_READY = ["progressing", "degraded", "failed", "deleting"];

/** A unit goes with its root, wherever its other members come from. */
const unitsByEntryPoint = memoized((units: readonly Unit[]) => {
  const reached = units.flatMap((unit) =>
    originsAbove(unit.originOf?.(rootOf(unit))).map(
      (origin, depth): Reached => ({ unit, origin, isDirect: depth === 0 }),
    ),
  );
  return groupBy(reached, ({ origin }) => origin.entryPoint.id);
});

/** Drift is corrected at once. A failure may well come from what is still missing, so it becomes a wait too. */
export const entryPointOrder: Guard = {
  name: "entry-point-order",
  scope: "target",
  apply(steps, input, _lookups, notes) {
    const whyWaits = createOrder(steps, input);
    const lastToGo = highestLeavingWaves(steps, input, notes);
    return steps.map((step) => {
      if (isPrune(step) && !input.desired.has(step.id)) {
        const origin = notes.removed.get(step.id)?.origin;
        const later = origin && lastToGo.get(origin.entryPoint.id);
        return later && later.rank > rankOf(origin)
          ? waitUntilGone(step.id, `It is in an earlier wave than ${later.id}`)
          : step;
      }
      const unit = input.desiredUnit(input.unitOf(step.id).unit);
      const mayWait = comesFromGit(step) && (isWrite(step) || step.action === "fail");
      const reason = unit && mayWait ? whyWaits(unit.originOf?.(rootOf(unit))) : undefined;
      return reason ? delayed(step, { reason }) : step;
    });
  },
};

export const suspendedEntryPoints: Guard = {
  name: "suspended-entry-point",
  scope: "unit",
  apply(steps, input, _lookups, notes) {
    return steps.map((step) => {
      const entryPoint = isDue(input, step) ? originOf(step.id, input, notes)?.entryPoint : undefined;
      const delay = suspensionBy(entryPoint);
      return delay ? delayed(step, delay) : step;
    });
  },
};

export function suspensionBy(entryPoint: EntryPoint | undefined): Delay | undefined {
  return entryPoint?.suspension ? { reason: `${entryPoint.label} ${entryPoint.suspension}.` } : undefined;
}

/** For an object that git has dropped, this is where it came from. */
export function originOf(
  id: string,
  { desired }: PlanInput,
  { removed }: Pick<PlanNotes, "removed">,
): Origin | undefined {
  return (desired.get(id) ?? removed.get(id))?.origin;
}

function rankOf(origin: Origin | undefined): number {
  return origin?.wave?.rank ?? 0;
}

/** An object that another guard keeps back is not waited for, because it may wait for the earlier wave itself. */
function highestLeavingWaves(steps: readonly Step[], { live }: PlanInput, { removed }: PlanNotes) {
  const highest = new Map<string, { id: string; rank: number }>();
  for (const step of steps) {
    const origin = removed.get(step.id)?.origin;
    if (!origin || !(isPrune(step) || presentObject(live.get(step.id))?.metadata.deletionTimestamp)) continue;
    const known = highest.get(origin.entryPoint.id);
    if (!known || known.rank < rankOf(origin)) highest.set(origin.entryPoint.id, { id: step.id, rank: rankOf(origin) });
  }
  return highest;
}

/** The result says what an object of this origin has to wait for. */
function createOrder(steps: readonly Step[], input: PlanInput): (origin: Origin | undefined) => string | undefined {
  const reached = unitsByEntryPoint(input.units);
  const unapplied = new Set(
    steps.filter((step) => comesFromGit(step) && input.desired.has(step.id)).map(({ id }) => input.unitOf(id).unit),
  );
  const causes = new Map<string, string | undefined>();

  function whyUnapplied({ name }: Unit): string | undefined {
    return unapplied.has(name) ? `${describeId(name)} is not applied yet` : undefined;
  }

  const whyUnready = memoized((unit: Unit) => {
    const { health } = liveHealth(input, unit, input.now);
    return whyUnapplied(unit) ?? (NOT_READY.includes(health) ? `${describeId(unit.name)} is ${health}` : undefined);
  });

  const firstUnready = memoized(
    (id: string) =>
      reached
        .get(id)
        ?.toSorted((a, b) => rankOf(a.origin) - rankOf(b.origin))
        .find(({ unit }) => whyUnready(unit)),
    new Map(),
  );

  /** An entry point that is left to its controller is a unit like any other. One that git lacks is not waited for. */
  function whyNotReady(id: string): string | undefined {
    const own = reached.get(id);
    const plain = input.desiredUnit(id);
    if (!own) return plain && whyUnready(plain);
    if (causes.has(id)) return causes.get(id);
    // Until the answer is known, this ends a cycle.
    causes.set(id, undefined);
    const { entryPoint } = own[0].origin;
    const direct = own.filter(({ isDirect }) => isDirect).map(({ unit }) => unit);
    const cause =
      firstOf(entryPoint.dependsOn, whyNotReady) ?? firstOf(direct, whyUnapplied) ?? whyUnhealthy(entryPoint, own);
    causes.set(id, cause);
    return cause;
  }

  /** A checked object that git lacks is made by one that git has, such as a HelmRelease, so all of those stand in. */
  function whyUnhealthy({ awaits }: EntryPoint, own: readonly Reached[]): string | undefined {
    const isKnown = (id: string) => reached.has(id) || input.desired.has(id);
    if (awaits !== "all" && awaits.every(isKnown)) {
      return firstOf(awaits, (id) => whyNotReady(reached.has(id) ? id : input.unitOf(id).unit));
    }
    return firstOf(own, ({ unit, isDirect }) =>
      isDirect ? whyUnready(unit) : whyNotReady(unit.originOf?.(rootOf(unit))?.entryPoint.id ?? ""),
    );
  }

  function whyWaitsAt(origin: Origin): string | undefined {
    const { id, label, dependsOn } = origin.entryPoint;
    const dependency = dependsOn.find(whyNotReady);
    if (dependency)
      return `It waits for ${describeId(dependency)}, on which ${label} depends: ${whyNotReady(dependency)}.`;
    const earlier = origin.wave && firstUnready(id);
    if (!earlier || rankOf(earlier.origin) >= rankOf(origin)) return undefined;
    return `It waits for ${earlier.origin.wave?.name} of ${label}: ${whyUnready(earlier.unit)}.`;
  }

  return (origin) => firstOf(originsAbove(origin).reverse(), whyWaitsAt);
}

function firstOf<Item>(items: readonly Item[], why: (item: Item) => string | undefined): string | undefined {
  for (const item of items) {
    const cause = why(item);
    if (cause) return cause;
  }
  return undefined;
}
