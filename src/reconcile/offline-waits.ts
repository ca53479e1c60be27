// Says when the changes of an offline plan would go: what waits, for what, and in which waves clusters take their turns.

import { idMatcher } from "../lib/kube/object.ts";
import { someOf } from "../lib/text.ts";
import { formatTime } from "../lib/time.ts";
import { earlierStages, type Fleet, type TargetConfig } from "../model/fleet.ts";
import { rollsMachines } from "../model/machines.ts";
import type { Change, PlannedRollout, Wait } from "../model/offline-plan.ts";
import { isOpen, wavesOf } from "../model/rollout.ts";
import type { TargetStatus } from "../model/status.ts";
import { nextOpening } from "../model/windows.ts";
import { type Candidate, delays, type RolloutState } from "../plan/guards/delays.ts";
import type { Delay } from "../plan/health.ts";

/** What a target would have to do after the merge. */
export interface Workload {
  config: TargetConfig;
  status: TargetStatus | undefined;
  /** The pull request's own changes. */
  changes: readonly Change[];
  /** The changes that were merged earlier. They take their turns too. */
  earlier: readonly Change[];
  /** The units whose change cannot be applied. */
  stuck: readonly string[];
}

export interface Schedule {
  fleet: Fleet;
  /** By target. */
  workloads: ReadonlyMap<string, Workload>;
  now: Date;
}

/** Stands in for the guards `rollout` and `suspension`. Without a status, nothing is taken to be under way. */
export function waitsOf(workload: Workload, schedule: Schedule): Wait[] {
  const { config, status, changes, earlier, stuck } = workload;
  const idle = {
    target: config,
    now: schedule.now,
    stageWait: undefined,
    inFlight: new Set<string>(),
    failed: [],
    stuck: [],
  };
  const inOrder = delays(changes.map(asCandidate), { ...idle, target: { ...config, windows: [] } });
  const waits = delays([...changes, ...earlier].map(asCandidate), {
    ...idle,
    stageWait: stageWaitOf(config, schedule),
    ...(status && { ...underWay(status), stuck }),
  });
  const suspensions = suspensionsIn(status);

  return changes.flatMap(({ unit }) => {
    const delay = suspensionOf(config) ?? suspensions.get(unit) ?? waits.get(unit);
    if (!delay) return [];
    const { reason, until } = delay;
    return {
      target: config.name,
      object: unit,
      reason,
      ...(until && { until: formatTime(until) }),
      ...(reason === inOrder.get(unit)?.reason && { onlyForItsWave: true as const }),
    };
  });
}

function suspensionOf({ name, suspend }: TargetConfig): Delay | undefined {
  if (suspend === undefined) return undefined;
  return { reason: `Target ${name} is suspended: ${suspend}. Remove suspend from fleetwright.yaml to resume.` };
}

function suspensionsIn(status: TargetStatus | undefined): Map<string, Delay> {
  const suspended = status?.units.filter(({ health }) => health === "suspended") ?? [];
  return new Map(suspended.map(({ name, message }) => [name, { reason: `It is suspended: ${message}` }]));
}

function underWay({ units, settling = [], rollouts }: TargetStatus): Pick<RolloutState, "inFlight" | "failed"> {
  const unsettled = units.filter(({ name }) => settling.includes(name));
  const turns = rollouts?.filter(isOpen).flatMap(({ clusters }) => clusters);
  // An earlier release does not say which of its unsettled clusters replace machines, so all of them count.
  const replacing =
    turns?.filter(({ state }) => ["running", "soaking", "failed"].includes(state)) ??
    unsettled.filter(({ category }) => category === "cluster");
  return {
    inFlight: new Set(replacing.map(({ name }) => name)),
    failed: unsettled.filter(({ health }) => health === "failed").map(({ name }) => name),
  };
}

/** The targets of earlier stages that have something to do, or to finish. */
function busyBefore(config: TargetConfig, { fleet, workloads }: Schedule): Workload[] {
  return earlierStages(fleet.targets, config)
    .flatMap(({ name }) => workloads.get(name) ?? [])
    .filter(({ changes, earlier, status }) => {
      const isUnsettled = (status?.settling ?? []).length > 0 || status?.state === "unreachable";
      return changes.length > 0 || earlier.length > 0 || isUnsettled;
    });
}

function stageWaitOf(config: TargetConfig, schedule: Schedule): string | undefined {
  const busy = busyBefore(config, schedule);
  for (const { config: earlier, status } of busy) {
    const start = `It waits for stage ${earlier.stage}: target ${earlier.name}`;
    if (status?.state === "unreachable") return `${start} is unreachable.`;
    const [failed] = status ? underWay(status).failed : [];
    if (failed) return `${start} has stopped, as ${failed} has failed.`;
  }
  if (busy.length === 0) return undefined;
  return `It waits until what changes on ${someOf(busy.map((each) => each.config.name))} is ready, in an earlier stage.`;
}

function asCandidate({ unit, machines, groups }: Change): Candidate {
  return { name: unit, byGit: true, removes: machines.removed > 0, replaces: groups.some(rollsMachines) };
}

/** Undefined if the pull request replaces no machine on the target. */
export function rolloutOf({ config, changes }: Workload, schedule: Schedule): PlannedRollout | undefined {
  const clusters = changes.filter(({ groups }) => groups.some(rollsMachines)).map(({ unit }) => unit);
  if (clusters.length === 0) return undefined;
  const { name, stage, windows } = config;
  const { first = [], ...limits } = config.rollout ?? {};
  const isCanary = idMatcher(first);
  const opening = nextOpening(windows ?? [], schedule.now);
  return {
    target: name,
    waves: wavesOf(clusters, config.rollout).map((wave) => ({ clusters: wave, canary: wave.every(isCanary) })),
    ...limits,
    ...(stage !== undefined && { stage }),
    after: busyBefore(config, schedule).map((earlier) => earlier.config.name),
    ...(windows && { windows }),
    ...(opening && { opensAt: formatTime(opening) }),
  };
}
