// When a unit's change may go: stages, windows and rollouts.

import { compareText } from "../../lib/collections.ts";
import { idMatcher } from "../../lib/kube/object.ts";
import { someOf } from "../../lib/text.ts";
import { formatTime } from "../../lib/time.ts";
import type { TargetConfig } from "../../model/fleet.ts";
import { impactOf } from "../../model/machines.ts";
import type { Unit } from "../../model/unit.ts";
import { nextOpening } from "../../model/windows.ts";
import type { Delay } from "../health.ts";

/** A unit with something to write. */
export interface Candidate {
  name: string;
  byGit: boolean;
  replaces: boolean;
  removes: boolean;
}

export interface Pace {
  target: TargetConfig;
  now: Date;
  /** Why the commit has not reached this target's stage. */
  gate: string | undefined;
  /** The clusters that are replacing machines now. */
  inFlight: ReadonlySet<string>;
  /** Changed units that have failed since. */
  failed: readonly string[];
  /** Units whose change cannot be applied. */
  stuck: readonly string[];
}

/** By unit, why it waits. */
export function delays(candidates: readonly Candidate[], pace: Pace): Map<string, Delay> {
  const { target, now, inFlight, failed } = pace;
  const until = candidates.length > 0 ? nextOpening(target.windows ?? [], now) : undefined;
  // One that is under way or has failed holds its place already, so its fix goes at once.
  const starters = candidates.filter(({ name, replaces }) => replaces && !inFlight.has(name) && !failed.includes(name));
  const queued = new Map(
    target.rollout
      ? turns(
          starters.map(({ name }) => name),
          pace,
        )
      : [],
  );
  return new Map(
    candidates.flatMap((candidate) => {
      const reason = queued.get(candidate.name);
      const delay = forStage(candidate, pace) ?? forWindow(candidate, until) ?? (reason && { reason });
      return delay ? [[candidate.name, delay]] : [];
    }),
  );
}

/** A fix for what has failed here does not wait for other targets. */
function forStage({ name, byGit }: Candidate, { gate, failed }: Pace): Delay | undefined {
  return gate && byGit && !failed.includes(name) ? { reason: gate } : undefined;
}

function forWindow({ replaces, removes }: Candidate, until: Date | undefined): Delay | undefined {
  if (!until || !(replaces || removes)) return undefined;
  return {
    reason: `It ${replaces ? "replaces" : "removes"} machines, so it waits for the window that opens at ${formatTime(until)}.`,
    until,
  };
}

function* turns(
  starters: readonly string[],
  { target, inFlight, failed, stuck }: Pace,
): Iterable<[name: string, reason: string]> {
  const { maxConcurrent = Number.POSITIVE_INFINITY, first = [] } = target.rollout ?? {};
  const isCanary = idMatcher(first);
  const canaries = [...new Set([...inFlight, ...starters, ...stuck])].filter(isCanary);
  const running = [...inFlight];
  for (const name of starters.toSorted(compareText)) {
    if (failed.length > 0)
      yield [name, `The rollout has halted, because ${someOf(failed)} failed. Push a fix, or revert.`];
    else if (canaries.length > 0 && !isCanary(name))
      yield [name, `It waits until the canary ${someOf(canaries)} is ready.`];
    else if (running.length >= maxConcurrent)
      yield [
        name,
        `It waits its turn behind ${someOf(running.toSorted(compareText))}: rollout.maxConcurrent is ${maxConcurrent}.`,
      ];
    else running.push(name);
  }
}

/** What going from one state of a unit to another does to its machines. Unknown counts as replaced. */
export function machineEffects(before: Unit | undefined, after: Unit): Pick<Candidate, "replaces" | "removes"> {
  if (!after.machines) return { replaces: false, removes: false };
  const impacts = impactOf(before?.machines?.() ?? [], after.machines());
  return {
    replaces: !before || impacts.some(({ replaced, upgradedInPlace }) => replaced + upgradedInPlace > 0),
    removes: impacts.some(({ removed }) => removed > 0),
  };
}
