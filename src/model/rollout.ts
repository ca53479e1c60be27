// A rollout: one commit's replacement of machines across the clusters of a target. It is stored in status.json.

import { compareText } from "../lib/collections.ts";
import { idMatcher } from "../lib/kube/object.ts";
import type { TargetConfig } from "./fleet.ts";

/** A commit of the config branch. */
export interface CommitInfo {
  revision: string;
  /** The first line of its message. */
  subject?: string;
  /** Its author's name. */
  author?: string;
  /** When it was committed. */
  committedAt?: string;
}

/** `cancelled`: git no longer asks for the change. `superseded`: a later commit's rollout has taken the cluster over. */
export type TurnState = "waiting" | "running" | "soaking" | "done" | "failed" | "cancelled" | "superseded";

/** One cluster's part in a rollout. */
export interface Turn {
  /** The cluster's unit. */
  name: string;
  /** Counts from 1. */
  wave: number;
  canary?: true;
  /** The class or config whose change rolls it, if that is another unit. */
  by?: string;
  state: TurnState;
  /** Why it waits or has failed. */
  reason?: string;
}

/** The first three are open. `halted` has a failed cluster, and others that wait or are under way. */
export type RolloutState = "waiting" | "running" | "halted" | "done" | "failed" | "cancelled" | "superseded";

export interface Rollout extends CommitInfo {
  state: RolloutState;
  /** How far it is, and what it waits for or what to do. */
  message: string;
  /** When the commit first reached the target. */
  startedAt: string;
  /** When a cluster last changed its state. */
  progressedAt: string;
  endedAt?: string;
  clusters: readonly Turn[];
}

export function isOpen({ endedAt }: Rollout): boolean {
  return endedAt === undefined;
}

/**
 * The order in which clusters take their turns: the canaries, then the others, `maxConcurrent` at a time.
 * After the canaries, a cluster starts as soon as a place is free, and does not wait for a whole wave.
 */
export function wavesOf(clusters: readonly string[], settings: TargetConfig["rollout"]): string[][] {
  const { maxConcurrent = clusters.length, first = [] } = settings ?? {};
  const isCanary = idMatcher(first);
  const sorted = clusters.toSorted(compareText);
  const waves: string[][] = [];
  for (const part of [sorted.filter(isCanary), sorted.filter((name) => !isCanary(name))]) {
    for (let start = 0; start < part.length; start += maxConcurrent)
      waves.push(part.slice(start, start + maxConcurrent));
  }
  return waves;
}

/** Until a rollout has ended, it still depends on the clusters that it has finished. */
export function clustersPastTheirTurn(rollouts: readonly Rollout[]): string[] {
  const turns = rollouts.filter(isOpen).flatMap(({ clusters }) => clusters);
  return turns.filter(({ state }) => state === "done" || state === "failed").map(({ name }) => name);
}
