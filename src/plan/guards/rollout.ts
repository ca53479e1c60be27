import { groupBy } from "../../lib/collections.ts";
import { kindOfId } from "../../lib/kube/object.ts";
import type { Rolling } from "../../model/inventory.ts";
import type { Step, Stop, Write } from "../../model/step.ts";
import { changesNothing, isApply, isStop } from "../../model/step.ts";
import type { Unit } from "../../model/unit.ts";
import { rootOf } from "../../model/unit.ts";
import { healthOf, suspension } from "../health.ts";
import type { PlanInput } from "../input.ts";
import type { Plan } from "../plan.ts";
import { dueWrites, ownerLookup } from "../plan.ts";
import type { Candidate } from "./delays.ts";
import { delays, machineEffects } from "./delays.ts";
import type { BaselineAt } from "./machines.ts";
import { commitsOf, replacingChanges } from "./machines.ts";

export interface Pacer {
  /** Why the commit has not reached this target's stage. */
  gate: string | undefined;
  /** By object, why its drift is not corrected for now. */
  fights(): ReadonlyMap<string, Stop>;
  readOnly: boolean;
}

/** Makes the writes wait whose time has not come, a whole unit at a time, and notes which units are under way. */
export async function paced(
  input: PlanInput,
  plan: Plan,
  { gate, fights, readOnly }: Pacer,
  baselineAt: BaselineAt,
): Promise<Plan> {
  const { target, live, now } = input;
  const isPaced = !readOnly && (target.stage !== undefined || target.rollout !== undefined);
  if (plan.steps.length === 0 && !isPaced) return plan;
  const ownerOf = ownerLookup(input);
  const units = new Map(input.units.map((unit) => [unit.name, unit]));
  const truces = fights();
  const steps = plan.steps.map((step) => (isApply(step) && step.cause === "drift" && truces.get(step.id)) || step);
  const byUnit = groupBy(steps, ({ id }) => ownerOf(id).unit);
  const underWay = isPaced ? stillRolling(input, byUnit) : new Map<string, Flight>();

  const writing = [...byUnit]
    .map(([name, own]) => ({ name, unit: units.get(name), writes: dueWrites(input, own) }))
    .filter(({ writes }) => writes.length > 0);
  const suspended = new Map(
    writing.flatMap(({ name, unit, writes }) => {
      const delay = suspension(
        [...(unit?.members ?? []), ...writes].map(({ id }) => id),
        live,
        now,
      );
      return delay ? [[name, delay]] : [];
    }),
  );
  const free = isPaced || (target.windows && !readOnly) ? writing.filter(({ name }) => !suspended.has(name)) : [];
  const candidates = await Promise.all(
    free.map(async ({ name, unit, writes }) => ({ name, ...(await effectsOf(input, unit, writes, baselineAt)) })),
  );

  const named = (test: (flight: Flight) => boolean) =>
    [...underWay].filter(([, flight]) => test(flight)).map(([name]) => name);
  const stuck = [...byUnit]
    .filter(
      ([name, own]) =>
        suspended.has(name) || own.some((step) => isStop(step) && !step.isDrift && input.desired.has(step.id)),
    )
    .map(([name]) => name);
  const pace = {
    target,
    now,
    gate,
    stuck,
    inFlight: new Set(named(({ rolling }) => rolling === "replacing")),
    failed: named(({ hasFailed }) => hasFailed),
  };
  const waits = new Map([...suspended, ...delays(candidates, pace)]);
  const rolling = withStarted(
    underWay,
    candidates.filter(({ name }) => isPaced && !waits.has(name)),
  );
  const due = new Set<Step>(dueWrites(input, steps));
  const waiting = steps.map((step): Step => {
    const delay = due.has(step) && waits.get(ownerOf(step.id).unit);
    return delay ? { action: "wait", id: step.id, ...delay, isDrift: isApply(step) && step.cause === "drift" } : step;
  });
  return { ...plan, steps: waiting, rolling };
}

interface Flight {
  rolling: Rolling;
  hasFailed: boolean;
}

function withStarted(underWay: ReadonlyMap<string, Flight>, started: readonly Candidate[]): Map<string, Rolling> {
  const rolling = new Map([...underWay].map(([name, flight]) => [name, flight.rolling]));
  for (const { name, byGit, replaces } of started) {
    if (replaces) rolling.set(name, "replacing");
    else if (byGit && !rolling.has(name)) rolling.set(name, "changed");
  }
  return rolling;
}

/** The units that the inventory has as changed, less those that are ready by now. */
function stillRolling(input: PlanInput, steps: ReadonlyMap<string, readonly Step[]>): Map<string, Flight> {
  const flights = new Map<string, Flight>();
  for (const unit of input.units) {
    const rolling = unit.members.map(({ id }) => input.inventory?.entries.get(id)?.rolling).find(Boolean);
    if (!rolling) continue;
    const own = steps.get(unit.name) ?? [];
    const { health } = healthOf(input, unit, own.filter(isStop), input.now);
    // A write that was recorded and has not happened leaves the old state looking ready.
    const isUnwritten = unit.members.some(
      ({ id }) => own.some((step) => step.id === id) && !input.inventory?.entries.get(id)?.settled,
    );
    const isUnread = input.live.get(rootOf(unit)).state === "unknown";
    if (isUnwritten || isUnread || !["ready", "unknown"].includes(health))
      flights.set(unit.name, { rolling, hasFailed: health === "failed" });
  }
  return flights;
}

async function effectsOf(
  input: PlanInput,
  unit: Unit | undefined,
  writes: readonly Write[],
  baselineAt: BaselineAt,
): Promise<Omit<Candidate, "name">> {
  const { traits, live } = input;
  const byGit = writes.some((write) => !isApply(write) || write.cause === "git");
  const updates = writes.filter((write) => write.action === "update");
  const isOfMachines = ({ action, id }: Write) =>
    action === "delete" && (traits.carriesMachines(id) || traits.of(kindOfId(id)).holdsMachines === true);
  // Undoing a hand edit can take machines away too.
  const shrinks = updates
    .flatMap(({ fields }) => fields)
    .some(({ path, live: from, desired: to }) => /\/(?:replicas|count)$/.test(path) && Number(to ?? 0) < Number(from));
  const isRunning = unit?.machines !== undefined && live.get(rootOf(unit)).state === "present";
  const hasEdits = isRunning && byGit && !writes.every(changesNothing);
  const baselines = hasEdits
    ? await Promise.all(
        commitsOf(input, writes.map(({ id }) => id).concat(rootOf(unit))).map((commit) => baselineAt(unit, commit)),
      )
    : [];
  const effects = unit ? baselines.map((baseline) => machineEffects(baseline.unit, unit)) : [];
  return {
    byGit,
    replaces:
      effects.some(({ replaces }) => replaces) ||
      (isRunning && updates.some((update) => replacingChanges(input, update).length > 0)),
    removes: effects.some(({ removes }) => removes) || (isRunning && shrinks) || writes.some(isOfMachines),
  };
}
