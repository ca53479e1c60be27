// Makes a unit's writes wait for their stage, their window and their turn, and notes which units are under way.

import { kindOfId } from "../../lib/kube/object.ts";
import { approvalLine, isApproved } from "../../model/approvals.ts";
import { impactOf, rollsMachines } from "../../model/machines.ts";
import {
  changesNothing,
  type FieldChange,
  isDriftCorrection,
  isStop,
  type Step,
  type Write,
} from "../../model/step.ts";
import { type HealthState, rootOf, type Unit } from "../../model/unit.ts";
import { type MachineEffect, rolledUnits } from "../effects.ts";
import { expediteApproval } from "../expedite.ts";
import type { Guard, PlanNotes } from "../guard.ts";
import { liveHealth } from "../health.ts";
import { appliedCommits, type PlanInput } from "../input.ts";
import type { Lookups } from "../lookups.ts";
import { replacingChanges } from "../replacing-fields.ts";
import { delayed, dueWrites, isDue, stepsByUnit } from "../steps.ts";
import { noteStarts, soakEndOf, type UnderWay, unitsUnderWay } from "../under-way.ts";
import { type Candidate, delays, type RolloutState } from "./delays.ts";
import { suspensionOf } from "./suspension.ts";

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
    const state = stateOf(input, underWay);
    const troubled = troubledAfterTurn(input);
    const failedAfterTurn = [...troubled].filter(([, health]) => health === "failed").map(([name]) => name);
    const waits = delays(candidates, {
      ...state,
      target,
      now,
      stageWait,
      stuck: [...stuck, ...troubled.keys()],
      failed: [...new Set([...state.failed, ...failedAfterTurn])],
    });

    for (const { name, progress } of underWay) notes.rolling.set(name, progress);
    const starting = candidates.filter(({ name }) => !waits.has(name));
    if (tracksProgress) noteStarts(input, notes.rolling, starting);
    for (const { name } of candidates.filter(({ byGit }) => byGit)) {
      const delay = waits.get(name);
      if (delay) waits.set(name, { ...delay, expedite: approvalLine(expediteFor(input, name)) });
    }
    return steps.map((step) => {
      const delay = waits.get(input.unitOf(step.id).unit);
      return delay && isDue(input, step) ? delayed(step, delay) : step;
    });
  },
};

function stateOf(
  { target }: PlanInput,
  underWay: readonly UnderWay[],
): Pick<RolloutState, "inFlight" | "failed" | "soaking"> {
  const inFlight = new Set<string>();
  const soaking = new Map<string, Date>();
  for (const { name, progress } of underWay) {
    const soakEnd = soakEndOf(target, progress.readyAt);
    if (soakEnd) soaking.set(name, soakEnd);
    else if (progress.rolling === "replacing") inFlight.add(name);
  }
  return { inFlight, soaking, failed: underWay.filter(({ hasFailed }) => hasFailed).map(({ name }) => name) };
}

/** The health of each cluster that has had its turn, and is in trouble now. The change may be what broke it. */
function troubledAfterTurn(input: PlanInput): Map<string, HealthState> {
  const units = (input.hadTurn ?? []).flatMap((name) => input.desiredUnit(name) ?? []);
  const healths = units.map((unit) => [unit.name, liveHealth(input, unit, input.now).health] as const);
  return new Map(healths.filter(([, health]) => ["failed", "degraded", "progressing"].includes(health)));
}

function expediteFor({ target, desiredUnit, traits }: PlanInput, name: string) {
  return expediteApproval(target.name, name, desiredUnit(name), traits);
}

/** The digest is worked out only for a unit that some approval names. */
function isExpedited(input: PlanInput, { name, byGit }: Candidate): boolean {
  const isNamed = input.fleet.approvals.some(({ expedite }) => expedite === name);
  return byGit && isNamed && isApproved(input.fleet, expediteFor(input, name));
}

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
    const candidate = withEffects(await candidateFor(input, name, writes, lookups), notes.effects.get(name) ?? []);
    candidates.push({ ...candidate, isExpedited: isExpedited(input, candidate) });
  }
  return { candidates, stuck };
}

/** Adds what the dry runs show, which may reach other units. */
function withEffects(candidate: Candidate, effects: readonly MachineEffect[]): Candidate {
  const rolls = [...new Set([...(candidate.replaces ? [candidate.name] : []), ...rolledUnits(effects)])];
  const removes = effects.some(({ impacts }) => impacts.some(({ removed }) => removed > 0));
  return { ...candidate, rolls, replaces: rolls.length > 0, removes: candidate.removes || removes };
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
    replaces: !before || impacts.some(rollsMachines),
    removes: impacts.some(({ removed }) => removed > 0),
  };
}
