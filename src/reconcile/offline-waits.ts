// Says when the changes of an offline plan would go: what waits, for what, and in which waves clusters take their turns.

import type { DesiredTarget } from "../desired/fleet.ts";
import { idMatcher } from "../lib/kube/object.ts";
import { someOf } from "../lib/text.ts";
import { formatTime } from "../lib/time.ts";
import { type Approval, approvalLine } from "../model/approvals.ts";
import { earlierStages, type Fleet, type TargetConfig } from "../model/fleet.ts";
import { rollsMachines } from "../model/machines.ts";
import type { Change, PlannedRollout, Wait } from "../model/offline-plan.ts";
import { type TurnState, wavesOf } from "../model/rollout.ts";
import { bareName, describeId } from "../model/short-names.ts";
import { hasFailed, type TargetStatus } from "../model/status.ts";
import { nextOpening } from "../model/windows.ts";
import { type Candidate, delays, type RolloutState } from "../plan/guards/delays.ts";
import { suspensionBy } from "../plan/guards/entry-points.ts";
import type { Delay } from "../plan/health.ts";
import { soakEndOf } from "../plan/under-way.ts";
import { inTurnOrder, isCanary as isCanaryCluster } from "../plan/workload-turns.ts";
import { isFromEarlierRelease } from "./offline-reports.ts";

/** What a target would have to do after the merge. */
export interface Workload {
  config: TargetConfig;
  target: Pick<DesiredTarget, "manifests">;
  status: TargetStatus | undefined;
  /** The pull request's own changes. */
  changes: readonly Change[];
  /** The changes that were merged earlier. They take their turns too. */
  earlier: readonly Change[];
  /** The units whose change cannot be applied. */
  stuck: readonly string[];
  /** The approval with which a unit's change would not wait. */
  expediteFor(unit: string): Approval;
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
    stageWait: stageWaitOf(config, schedule) ?? canaryWaitOf(workload, schedule),
    ...(status && { ...underWay(status, config), stuck }),
  });
  const suspensions = suspensionsIn(status);

  return changes.flatMap(({ unit }): Wait[] => {
    const waiter = { target: config.name, object: unit };
    const entryPoint = workload.target.manifests.get(unit)?.document.origin?.entryPoint;
    const suspension = suspensionOf(config) ?? suspensionBy(entryPoint) ?? suspensions.get(unit);
    if (suspension) return [{ ...waiter, reason: suspension.reason }];
    const { reason, until } = waits.get(unit) ?? {};
    if (!reason) return [];
    return [
      {
        ...waiter,
        reason,
        ...(until && { until: formatTime(until) }),
        ...(reason === inOrder.get(unit)?.reason && { onlyForItsWave: true }),
        expedite: approvalLine(workload.expediteFor(unit)),
      },
    ];
  });
}

function suspensionOf({ name, suspend }: TargetConfig): Delay | undefined {
  if (suspend === undefined) return undefined;
  return { reason: `Target ${name} is suspended: ${suspend}. Remove suspend from fleetwright.yaml to resume.` };
}

function suspensionsIn(status: TargetStatus | undefined): Map<string, Delay> {
  const reasons = (status?.units ?? []).map(({ name, health, message, suspended }) => ({
    name,
    reason: health === "suspended" ? message : suspended,
  }));
  return new Map(
    reasons.flatMap(({ name, reason }) =>
      reason === undefined ? [] : [[name, { reason: `It is suspended: ${reason}` }]],
    ),
  );
}

function underWay(status: TargetStatus, config: TargetConfig): Pick<RolloutState, "inFlight" | "failed" | "soaking"> {
  const { units, settling = [], rollouts = [] } = status;
  const turns = rollouts.flatMap(({ clusters }) => clusters);
  const hasTurnIn = (unit: string, ...states: TurnState[]) =>
    turns.some(({ name, state }) => name === unit && states.includes(state));
  const unsettled = units.filter(({ name }) => settling.includes(name));
  const inFlight = new Set<string>();
  const soaking = new Map<string, Date>();
  for (const { name, category, since } of unsettled) {
    const soakEnd = hasTurnIn(name, "soaking") ? soakEndOf(config, since) : undefined;
    // An earlier release does not say which of its unsettled clusters replace machines, so all of them count.
    const isReplacing = isFromEarlierRelease(status) ? category === "cluster" : hasTurnIn(name, "running", "failed");
    if (soakEnd) soaking.set(name, soakEnd);
    else if (isReplacing) inFlight.add(name);
  }
  return { inFlight, soaking, failed: unsettled.filter(hasFailed).map(({ name }) => name) };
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
    const [failed] = status ? underWay(status, earlier).failed : [];
    if (failed) return `${start} has stopped, as ${describeId(failed)} has failed.`;
  }
  if (busy.length === 0) return undefined;
  return `It waits until what changes on ${someOf(busy.map((each) => each.config.name))} is ready, in an earlier stage.`;
}

/** A cluster that gets its first add-ons may be new, and then waits for no other. */
function canaryWaitOf({ config: { parent }, changes }: Workload, { workloads }: Schedule): string | undefined {
  if (!parent?.rollout?.first || isCanaryCluster(parent) || changes.every(({ action }) => action === "create"))
    return undefined;
  const canaries = inTurnOrder(
    [...workloads.values()].filter((each) => each.changes.length > 0).map(({ config }) => config),
    parent.target,
  ).flatMap((each) => (each.parent?.cluster && isCanaryCluster(each.parent) ? bareName(each.parent.cluster.unit) : []));
  return canaries.length > 0 ? `It waits for the canary ${someOf(canaries)} to be ready.` : undefined;
}

function asCandidate({ unit, machines, groups, expedited }: Change): Candidate {
  return {
    name: unit,
    byGit: true,
    removes: machines.removed > 0,
    replaces: groups.some(rollsMachines),
    isExpedited: expedited === true,
  };
}

/** Undefined if the pull request replaces no machine on the target, or only in clusters that are expedited. */
export function rolloutOf({ config, changes }: Workload, schedule: Schedule): PlannedRollout | undefined {
  const clusters = changes
    .filter(({ groups, expedited }) => !expedited && groups.some(rollsMachines))
    .map(({ unit }) => unit);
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
