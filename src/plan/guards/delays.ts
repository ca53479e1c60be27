// Decides which units must wait for an earlier stage, for a maintenance window, or for their turn in a rollout.

import { compareText } from "../../lib/collections.ts";
import { idMatcher } from "../../lib/kube/object.ts";
import { someOf } from "../../lib/text.ts";
import { formatTime } from "../../lib/time.ts";
import type { TargetConfig } from "../../model/fleet.ts";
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
    reason: `It ${verb} machines, so it waits for the window that opens at ${formatTime(opening)}.`,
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
    .map(({ name, rolls = [name] }) => ({ name, clusters: rolls.filter(needsPlace) }))
    .filter(({ clusters }) => clusters.length > 0)
    .sort((a, b) => compareText(a.clusters[0] ?? "", b.clusters[0] ?? ""));
  const isCanary = idMatcher(first);
  const unfinished = new Set([...inFlight, ...starters.flatMap(({ clusters }) => clusters), ...stuck]);
  const unfinishedCanaries = [...unfinished].filter(isCanary);
  const running = new Set(inFlight);

  function reasonToWait(clusters: readonly string[]): string | undefined {
    if (failed.length > 0) return `The rollout has halted, because ${someOf(failed)} failed. Push a fix, or revert.`;
    if (unfinishedCanaries.length > 0 && !clusters.some(isCanary)) {
      return `It waits until the canary ${someOf(unfinishedCanaries)} is ready.`;
    }
    const others = [...running].filter((cluster) => !clusters.includes(cluster)).sort(compareText);
    // A write that rolls more clusters than the limit has been approved. It goes when no other cluster is under way.
    if (others.length === 0 || others.length + clusters.length <= maxConcurrent) return undefined;
    return `It waits its turn behind ${someOf(others)}: rollout.maxConcurrent is ${maxConcurrent}.`;
  }

  for (const { name, clusters } of starters) {
    const reason = reasonToWait(clusters);
    if (reason) queued.set(name, { reason });
    else for (const cluster of clusters) running.add(cluster);
  }
  return queued;
}
