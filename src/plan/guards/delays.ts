// Decides which units must wait for an earlier stage, for a maintenance window, or for their turn in a rollout.

import { compareText } from "../../lib/collections.ts";
import { idMatcher } from "../../lib/kube/object.ts";
import { someOf } from "../../lib/text.ts";
import { formatTime } from "../../lib/time.ts";
import type { TargetConfig } from "../../model/fleet.ts";
import { bareName, describeId } from "../../model/short-names.ts";
import { nextOpening } from "../../model/windows.ts";
import type { Delay } from "../health.ts";

/** A unit that has something to write. */
export interface Candidate {
  name: string;
  /** Some of its writes come from a commit, and do not only correct drift. */
  byGit: boolean;
  /** Its writes replace machines, or upgrade them in place. */
  replaces: boolean;
  /** The clusters in which they do, if those are not the unit itself: a class or a config may serve several. */
  rolls?: readonly string[];
  /** Its writes remove machines. */
  removes: boolean;
  /** An `expedite` approval covers its change, so it waits for nothing here. */
  isExpedited?: boolean;
}

export interface RolloutState {
  target: TargetConfig;
  now: Date;
  /** Why the commit may not reach this target yet, if an earlier stage is not done. */
  stageWait: string | undefined;
  /** The clusters that are replacing machines now. */
  inFlight: ReadonlySet<string>;
  /** The units that were changed and have failed since. */
  failed: readonly string[];
  /** The canaries that are ready, each with the time until which it must stay so. */
  soaking?: ReadonlyMap<string, Date>;
  /** The units whose change cannot be applied. */
  stuck: readonly string[];
}

/** Maps each candidate that must wait to the reason. */
export function delays(candidates: readonly Candidate[], state: RolloutState): Map<string, Delay> {
  const result = new Map<string, Delay>();
  if (candidates.length === 0) return result;
  const opening = nextOpening(state.target.windows ?? [], state.now);
  const queued = waitingForTurn(candidates, state);
  for (const candidate of candidates) {
    if (candidate.isExpedited) continue;
    const delay = forStage(candidate, state) ?? forWindow(candidate, opening) ?? queued.get(candidate.name);
    if (delay) result.set(candidate.name, delay);
  }
  return result;
}

/** A correction of drift, and a fix for a unit that has failed here, do not wait for other targets. */
function forStage({ name, byGit }: Candidate, { stageWait, failed }: RolloutState): Delay | undefined {
  if (!stageWait || !byGit || failed.includes(name)) return undefined;
  return { reason: stageWait };
}

function forWindow({ replaces, removes }: Candidate, opening: Date | undefined): Delay | undefined {
  if (!opening || !(replaces || removes)) return undefined;
  const verb = replaces ? "replaces" : "removes";
  return {
    reason: `It waits for the window that opens at ${formatTime(opening)}, because the change ${verb} machines.`,
    until: opening,
  };
}

function waitingForTurn(candidates: readonly Candidate[], state: RolloutState): Map<string, Delay> {
  const { target, inFlight, failed, stuck } = state;
  const queued = new Map<string, Delay>();
  if (!target.rollout) return queued;
  const { maxConcurrent = Number.POSITIVE_INFINITY, first = [] } = target.rollout;

  // A cluster that is under way or has failed already has its place, so a fix for it goes at once.
  const needsPlace = (cluster: string) => !inFlight.has(cluster) && !failed.includes(cluster);
  const starters = candidates
    .filter(({ replaces }) => replaces)
    .map(({ name, rolls = [name], isExpedited }) => ({ name, isExpedited, clusters: rolls.filter(needsPlace) }))
    .filter(({ clusters }) => clusters.length > 0)
    .sort((a, b) => compareText(a.clusters[0] ?? "", b.clusters[0] ?? ""));
  const isCanary = idMatcher(first);
  const unfinished = new Set([...inFlight, ...starters.flatMap(({ clusters }) => clusters), ...stuck]);
  const canaryDelay = forCanaries([...unfinished].filter(isCanary), state);
  const expedited = starters.filter(({ isExpedited }) => isExpedited);
  const running = new Set([...inFlight, ...expedited.flatMap(({ clusters }) => clusters)]);

  function delayOf(clusters: readonly string[]): Delay | undefined {
    if (failed.length > 0) return { reason: haltedBy(failed) };
    if (canaryDelay && !clusters.some(isCanary)) return canaryDelay;
    const others = [...running].filter((cluster) => !clusters.includes(cluster)).sort(compareText);
    // A write that rolls more clusters than the limit has been approved. It goes when no other cluster is under way.
    if (others.length === 0 || others.length + clusters.length <= maxConcurrent) return undefined;
    return {
      reason: `It waits for a turn behind ${someOf(others.map(bareName))}: rollout.maxConcurrent is ${maxConcurrent}.`,
    };
  }

  for (const { name, clusters } of starters.filter(({ isExpedited }) => !isExpedited)) {
    const delay = delayOf(clusters);
    if (delay) queued.set(name, delay);
    else for (const cluster of clusters) running.add(cluster);
  }
  return queued;
}

function forCanaries(unready: readonly string[], { soaking = new Map(), target }: RolloutState): Delay | undefined {
  if (unready.length > 0) return { reason: `It waits for the canary ${someOf(unready.map(bareName))} to be ready.` };
  if (soaking.size === 0) return undefined;
  const until = new Date(Math.max(...[...soaking.values()].map(Number)));
  const names = someOf([...soaking.keys()].map(bareName));
  const reason = `It waits for the canary ${names} to stay ready until ${formatTime(until)}: rollout.soak is ${target.rollout?.soak}.`;
  return { reason, until };
}

/** Reverting the failed cluster too is no way out: most systems refuse to go back to an older version. */
export const HALT_ADVICE =
  "Repair it, or push a fix. To call the rollout off, revert only the clusters that have not started.";

function haltedBy(failed: readonly string[]): string {
  return `The rollout has halted, because ${someOf(failed.map(describeId))} failed. ${HALT_ADVICE}`;
}
