// Decides from the statuses of its parent and of the other workload clusters whether a commit may reach one of them.

import { compareText, memoized } from "../lib/collections.ts";
import { idMatcher } from "../lib/kube/object.ts";
import { formatTime, parseDuration } from "../lib/time.ts";
import { earlierStages, type Parent, type TargetConfig } from "../model/fleet.ts";
import { bareName } from "../model/short-names.ts";
import { appliedFrom, hasFailed, type TargetStatus, type UnitStatus } from "../model/status.ts";
import { isOutOfReach, stageWait, whyNotDone } from "./guards/stages.ts";
import type { Delay } from "./health.ts";

export interface TurnFacts {
  /** All targets of the fleet. */
  declared: readonly TargetConfig[];
  commit: string;
  now: Date;
  statusOf(target: string): TargetStatus | undefined;
}

type StatusOf = TurnFacts["statusOf"];

const unitsByName = memoized(({ units }: TargetStatus) => new Map(units.map((unit) => [unit.name, unit])));

export const isCanary = memoized(
  ({ cluster, rollout }: Parent) => cluster !== undefined && idMatcher(rollout?.first ?? [])(cluster.unit),
);

/** The workload clusters of a target, in the order of their turns. */
export function inTurnOrder(targets: readonly TargetConfig[], parent: string): TargetConfig[] {
  const rank = ({ parent: own }: TargetConfig) => (own && isCanary(own) ? 0 : 1);
  return targets
    .filter((each) => each.parent?.target === parent)
    .sort((a, b) => rank(a) - rank(b) || compareText(a.name, b.name));
}

function clusterStatus({ target, cluster }: Parent, statusOf: StatusOf): UnitStatus | undefined {
  const status = statusOf(target);
  return status && cluster && unitsByName(status).get(cluster.unit);
}

/** Whether the cluster has never been ready. It may not answer yet, and may need its add-ons to become ready. */
export function isBeingBuilt({ parent }: TargetConfig, statusOf: StatusOf): boolean {
  if (!parent?.cluster) return false;
  const unit = clusterStatus(parent, statusOf);
  return !unit?.readyWith && unit?.health !== "ready";
}

/** A new cluster's first add-ons wait for no other cluster. Every later change does. */
function isFirstInstall(target: TargetConfig, statusOf: StatusOf): boolean {
  const status = statusOf(target.name);
  return (!status?.appliedRevision || status.retired === true) && isBeingBuilt(target, statusOf);
}

export function workloadWait(target: TargetConfig, facts: TurnFacts): Delay | undefined {
  const { declared, commit, statusOf } = facts;
  const { parent } = target;
  if (!parent) return undefined;
  const reason = waitForCluster(parent, facts);
  if (reason) return { reason };
  if (isFirstInstall(target, statusOf)) return undefined;
  const forStage = stageWait(earlierStages(declared, target), commit, statusOf);
  if (forStage) return { reason: forStage };
  if (!parent.rollout) return undefined;
  const all = inTurnOrder(declared, parent.target);
  const canaries = all.filter((each) => each.parent && isCanary(each.parent));
  if (isCanary(parent)) return waitForTurn(target, canaries, facts);
  return waitForCanaries(canaries, facts) ?? waitForTurn(target, all, facts);
}

function waitForCluster(parent: Parent, { commit, statusOf }: TurnFacts): string | undefined {
  if (!parent.cluster) return undefined;
  const [status, unit] = [statusOf(parent.target), clusterStatus(parent, statusOf)];
  const name = bareName(parent.cluster.unit);
  const applied = status && unit && appliedFrom(status, unit);
  if (!applied) return `It waits until target ${parent.target} has applied the cluster ${name}.`;
  if (!parent.readsCluster || applied === commit) return undefined;
  return `It waits until target ${parent.target} has applied this commit to the cluster ${name}, whose values the add-ons use.`;
}

/** A canary that cannot be reached proves nothing, so it holds the others back. */
function waitForCanaries(canaries: readonly TargetConfig[], { commit, now, statusOf }: TurnFacts): Delay | undefined {
  for (const { name, parent } of canaries) {
    const status = statusOf(name);
    const start = `It waits for the canary ${bareName(parent?.cluster?.unit ?? name)}`;
    const cause = whyNotDone(status, commit);
    if (cause) return { reason: `${start}, which ${status?.awaitsCluster ? "is still being built" : cause}.` };
    const soak = parent?.rollout?.soak;
    if (!soak) continue;
    if (!status?.settledAt) return { reason: `${start}, whose add-ons are not all ready.` };
    const until = new Date(Date.parse(status.settledAt) + parseDuration(soak));
    if (until > now)
      return { reason: `${start} to stay ready until ${formatTime(until)}: rollout.soak is ${soak}.`, until };
  }
  return undefined;
}

/** No lock is needed: each cluster counts those that are under way, and those before it that have yet to go. */
function waitForTurn(
  target: TargetConfig,
  line: readonly TargetConfig[],
  { commit, statusOf }: TurnFacts,
): Delay | undefined {
  const isUnderWay = ({ name }: TargetConfig) => (statusOf(name)?.settling ?? []).length > 0;
  // One that is under way has its place already, so a fix for it goes at once.
  if (isUnderWay(target)) return undefined;
  const others = line.filter(
    (each) => each.name !== target.name && !isOutOfReach(statusOf(each.name)) && !isFirstInstall(each, statusOf),
  );
  const failed = others.find(({ name }) => hasFailedChange(statusOf(name)));
  if (failed)
    return {
      reason: `The rollout has halted, because an add-on has failed on ${failed.name}. Repair it, or push a fix.`,
    };

  const position = line.findIndex(({ name }) => name === target.name);
  const before = new Set(line.slice(0, position));
  const hasYetToGo = (status: TargetStatus | undefined) => status?.revision !== commit || status.state === "waiting";
  const places = others.filter((each) => isUnderWay(each) || (before.has(each) && hasYetToGo(statusOf(each.name))));
  const { maxConcurrent = Number.POSITIVE_INFINITY } = target.parent?.rollout ?? {};
  return places.length < maxConcurrent
    ? undefined
    : { reason: `It waits for a turn: rollout.maxConcurrent is ${maxConcurrent}.` };
}

function hasFailedChange(status: TargetStatus | undefined): boolean {
  return (
    status?.settling?.some((name) => {
      const unit = unitsByName(status).get(name);
      return unit !== undefined && hasFailed(unit);
    }) ?? false
  );
}
