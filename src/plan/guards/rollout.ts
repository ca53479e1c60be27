// Makes a unit's writes wait for their stage, their window and their turn, and notes which units are under way.

import { kindOfId } from "../../lib/kube/object.ts";
import { formatTime } from "../../lib/time.ts";
import { impactOf } from "../../model/machines.ts";
import {
  changesNothing,
  type FieldChange,
  isDriftCorrection,
  isStop,
  type Step,
  type Write,
} from "../../model/step.ts";
import { rootOf, type Unit } from "../../model/unit.ts";
import type { MachineEffect } from "../effects.ts";
import type { Guard, PlanNotes, Progress } from "../guard.ts";
import { healthOf } from "../health.ts";
import { appliedCommits, type PlanInput } from "../input.ts";
import type { Lookups } from "../lookups.ts";
import { replacingChanges } from "../replacing-fields.ts";
import { delayed, dueWrites, stepsByUnit } from "../steps.ts";
import { type Candidate, delays } from "./delays.ts";
import { rolledUnits } from "./machine-effects.ts";
import { suspensionOf } from "./suspension.ts";

/** A unit that was changed and has not been ready since. */
interface UnderWay extends Progress {
  name: string;
  hasFailed: boolean;
}

/** How long a cluster that is rolled by another unit's write may look ready before we believe it. */
const START_GRACE_MS = 120_000;

type MachineEffects = Pick<Candidate, "replaces" | "removes">;

export const rollout: Guard = {
  name: "rollout",
  scope: "target",
  async apply(steps, input, lookups, notes) {
    const { target, now, stageWait } = input;
    // A window needs no memory of what is under way. A stage and a rollout do.
    const tracksProgress = target.stage !== undefined || target.rollout !== undefined;
    if (!tracksProgress && !target.windows) return steps;

    const byUnit = stepsByUnit(input, steps);
    const underWay = tracksProgress ? unitsUnderWay(input, byUnit) : [];
    const { candidates, stuck } = await sortUnits(input, byUnit, lookups, notes);
    const waits = delays(candidates, {
      target,
      now,
      stageWait,
      stuck,
      inFlight: new Set(underWay.filter(({ rolling }) => rolling === "replacing").map(({ name }) => name)),
      failed: underWay.filter(({ hasFailed }) => hasFailed).map(({ name }) => name),
    });

    if (tracksProgress) {
      const starting = candidates.filter(({ name }) => !waits.has(name));
      noteProgress(notes.rolling, underWay, starting, now);
    }
    const due = new Set<Step>(dueWrites(input, steps));
    return steps.map((step) => {
      const delay = waits.get(input.unitOf(step.id).unit);
      return delay && due.has(step) ? delayed(step, delay) : step;
    });
  },
};

/** `candidates` have something to write. `stuck` units have a change that cannot be applied. A unit may be both. */
async function sortUnits(
  input: PlanInput,
  byUnit: ReadonlyMap<string, readonly Step[]>,
  lookups: Lookups,
  notes: PlanNotes,
) {
  const candidates: Candidate[] = [];
  const stuck: string[] = [];
  for (const [name, steps] of byUnit) {
    const writes = dueWrites(input, steps);
    const isSuspended = writes.length > 0 && suspensionOf(input, name, writes, notes) !== undefined;
    const isStopped = steps.some((step) => isStop(step) && !step.isDrift && input.desired.has(step.id));
    if (isSuspended || isStopped) stuck.push(name);
    if (writes.length === 0 || isSuspended) continue;
    candidates.push(withEffects(await candidateFor(input, name, writes, lookups), notes.effects.get(name) ?? []));
  }
  return { candidates, stuck };
}

/** Adds what the dry runs show, which may reach other units. */
function withEffects(candidate: Candidate, effects: readonly MachineEffect[]): Candidate {
  const rolls = [...new Set([...(candidate.replaces ? [candidate.name] : []), ...rolledUnits(effects)])];
  const removes = effects.some(({ impacts }) => impacts.some(({ removed }) => removed > 0));
  return { ...candidate, rolls, replaces: rolls.length > 0, removes: candidate.removes || removes };
}

function noteProgress(
  progress: Map<string, Progress>,
  underWay: readonly UnderWay[],
  starting: readonly Candidate[],
  now: Date,
): void {
  for (const { name, rolling, startsBy } of underWay) progress.set(name, { rolling, startsBy });
  for (const { name, byGit, rolls = [] } of starting) {
    if (byGit && !progress.has(name)) progress.set(name, { rolling: "changed" });
    for (const cluster of rolls) {
      // Nothing on a cluster's own objects shows that its class has changed, until its controller has acted.
      const startsBy =
        cluster === name ? progress.get(name)?.startsBy : formatTime(new Date(now.getTime() + START_GRACE_MS));
      progress.set(cluster, { rolling: "replacing", startsBy });
    }
  }
}

/** The units that the inventory marks as changed, without those that are ready by now. */
function unitsUnderWay(input: PlanInput, byUnit: ReadonlyMap<string, readonly Step[]>): UnderWay[] {
  const entryOf = (id: string) => input.inventory?.entries.get(id);
  const underWay: UnderWay[] = [];
  for (const unit of input.units) {
    const { rolling, startsBy } = unit.members.map(({ id }) => entryOf(id)).find((entry) => entry?.rolling) ?? {};
    if (!rolling) continue;
    const steps = byUnit.get(unit.name) ?? [];
    const { health } = healthOf(input, unit, steps.filter(isStop), input.now);
    // If a write was recorded and has not happened, the old state still looks ready.
    const isUnwritten = unit.members.some(({ id }) => steps.some((step) => step.id === id) && !entryOf(id)?.settled);
    const isUnreadable = input.live.get(rootOf(unit)).state === "unknown";
    const looksDone = health === "ready" || health === "unknown";
    const mayNotHaveStarted = looksDone && Date.parse(startsBy ?? "") > input.now.getTime();
    if (isUnwritten || isUnreadable || !looksDone || mayNotHaveStarted) {
      underWay.push({
        name: unit.name,
        rolling,
        hasFailed: health === "failed",
        ...(mayNotHaveStarted && { startsBy }),
      });
    }
  }
  return underWay;
}

async function candidateFor(
  input: PlanInput,
  name: string,
  writes: readonly Write[],
  lookups: Lookups,
): Promise<Candidate> {
  const { traits, live } = input;
  const byGit = !writes.every(isDriftCorrection);
  const deletesMachines = writes.some(
    ({ action, id }) => action === "delete" && (traits.carriesMachines(id) || traits.of(kindOfId(id)).holdsMachines),
  );
  const unit = input.desiredUnit(name);
  const hasRunningMachines = unit?.machines !== undefined && live.get(rootOf(unit)).state === "present";
  if (!hasRunningMachines) return { name, byGit, replaces: false, removes: deletesMachines };

  // Undoing a hand edit can replace or remove machines too, and git's history does not show that.
  const effects = [effectsOfUpdates(input, writes)];
  if (byGit && !writes.every(changesNothing)) {
    for (const commit of appliedCommits(input, [...writes.map(({ id }) => id), rootOf(unit)])) {
      const baseline = await lookups.baseline(unit, commit);
      effects.push(effectsOfEdit(baseline.unit, unit));
    }
  }
  return {
    name,
    byGit,
    replaces: effects.some(({ replaces }) => replaces),
    removes: deletesMachines || effects.some(({ removes }) => removes),
  };
}

function effectsOfUpdates({ traits }: PlanInput, writes: readonly Write[]): MachineEffects {
  const updates = writes.filter((write) => write.action === "update");
  return {
    replaces: updates.some((update) => replacingChanges(traits, update).length > 0),
    removes: updates.some(({ fields }) => fields.some(lowersCount)),
  };
}

function lowersCount({ path, live, desired }: FieldChange): boolean {
  const isCount = path.endsWith("/replicas") || path.endsWith("/count");
  return isCount && Number(desired ?? 0) < Number(live);
}

/** If the earlier state is unknown, the machines count as replaced. */
function effectsOfEdit(before: Unit | undefined, after: Unit): MachineEffects {
  const impacts = impactOf(before?.machines?.() ?? [], after.machines?.() ?? []);
  return {
    replaces: !before || impacts.some(({ replaced, upgradedInPlace }) => replaced + upgradedInPlace > 0),
    removes: impacts.some(({ removed }) => removed > 0),
  };
}
