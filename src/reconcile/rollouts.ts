// Follows each commit's replacement of machines across a target's clusters, from one status to the next.

import { compareText, groupBy } from "../lib/collections.ts";
import { idMatcher } from "../lib/kube/object.ts";
import { formatTime } from "../lib/time.ts";
import type { RolloutSettings } from "../model/fleet.ts";
import { type CommitInfo, isOpen, type Rollout, type Turn, wavesOf } from "../model/rollout.ts";
import type { UnitStatus } from "../model/status.ts";
import type { Progress } from "../plan/guard.ts";
import { isUnfinished, rolloutMessage, rolloutState } from "./rollout-state.ts";

export interface RolloutFacts {
  /** The units of the new status, by name. */
  units: Pick<ReadonlyMap<string, UnitStatus>, "get">;
  /** By the unit that is written: the clusters that it rolls. `started` was written in this pass, `queued` was not. */
  started: ReadonlyMap<string, readonly string[]>;
  queued: ReadonlyMap<string, readonly string[]>;
  progress: ReadonlyMap<string, Progress>;
  settings: RolloutSettings | undefined;
  head: CommitInfo;
  /** The newest commit has errors, so nothing is known about the changes that wait. */
  isHealingOnly: boolean;
  now: Date;
}

/** A cluster that a change from git is rolling, or is going to roll. */
interface Entrant {
  name: string;
  /** The unit whose write rolls it: the cluster itself, or a class or a config. */
  writer: string;
  commit: CommitInfo;
  hasStarted: boolean;
}

type Step = Pick<Turn, "state" | "reason">;

const ENDED_KEPT = 3;

export function nextRollouts(earlier: readonly Rollout[], facts: RolloutFacts): Rollout[] {
  const entrants = entrantsOf(facts);
  const byCommit = groupBy(entrants.values(), ({ commit }) => commit.revision);
  const startedAt = formatTime(facts.now);
  const added = [...byCommit.values()]
    .filter(([{ commit }]) => !earlier.some(({ revision }) => revision === commit.revision))
    .map(
      ([{ commit }]): Rollout => ({
        ...commit,
        state: "waiting",
        message: "",
        startedAt,
        progressedAt: startedAt,
        clusters: [],
      }),
    );

  const all = [...added, ...earlier].map((rollout) => {
    const turns = withEntrants(rollout, byCommit.get(rollout.revision) ?? [], facts.settings);
    return withTurns(
      rollout,
      turns.map((turn) => nextTurn(turn, rollout, entrants.get(turn.name), facts)),
      facts,
    );
  });
  const keptEnded = all.filter((rollout) => !isOpen(rollout)).slice(0, ENDED_KEPT);
  return all.filter((rollout) => isOpen(rollout) || keptEnded.includes(rollout));
}

function entrantsOf({ units, started, queued, head }: RolloutFacts): Map<string, Entrant> {
  const entrants = new Map<string, Entrant>();
  for (const writes of [queued, started]) {
    for (const [writer, clusters] of writes) {
      const commit = units.get(writer)?.change ?? head;
      // A class may also roll clusters that are not ours. We know nothing of their health.
      for (const name of clusters.filter((cluster) => units.get(cluster))) {
        entrants.set(name, { name, writer, commit, hasStarted: writes === started });
      }
    }
  }
  return entrants;
}

/** A cluster may join late, once a hold on it has been lifted. The waves are then drawn again. */
function withEntrants({ clusters }: Rollout, entrants: readonly Entrant[], settings: RolloutFacts["settings"]) {
  const known = new Map(clusters.map((turn) => [turn.name, turn]));
  const joining = new Map(entrants.filter(({ name }) => !known.has(name)).map(({ name, writer }) => [name, writer]));
  if (joining.size === 0) return clusters;
  const isCanary = idMatcher(settings?.first ?? []);
  return wavesOf([...known.keys(), ...joining.keys()], settings).flatMap((names, index) =>
    names.toSorted(compareText).map((name): Turn => {
      const writer = joining.get(name) ?? name;
      const own = { ...(isCanary(name) && { canary: true as const }), ...(writer !== name && { by: writer }) };
      return { name, state: "waiting", ...own, ...known.get(name), wave: index + 1 };
    }),
  );
}

function nextTurn(turn: Turn, rollout: Rollout, entrant: Entrant | undefined, facts: RolloutFacts): Turn {
  const { reason: _reason, ...rest } = turn;
  return { ...rest, ...nextStep(turn, rollout, entrant, facts) };
}

function nextStep(turn: Turn, rollout: Rollout, entrant: Entrant | undefined, facts: RolloutFacts): Step {
  if (entrant?.commit.revision === rollout.revision) {
    return entrant.hasStarted ? byHealth(turn, facts) : waiting(facts.units.get(entrant.writer));
  }
  // A failed cluster is followed further, because it may yet recover. A finished one may yet fail, and halt the rest.
  const hasRelapsed = turn.state === "done" && isOpen(rollout) && facts.units.get(turn.name)?.health === "failed";
  if (!isUnfinished(turn) && turn.state !== "failed" && !hasRelapsed) return { state: turn.state };
  if (entrant && (entrant.hasStarted || turn.state === "waiting")) return { state: "superseded" };
  return turn.state === "waiting" ? afterWaiting(turn, rollout, facts) : byHealth(turn, facts);
}

function waiting(writer: UnitStatus | undefined): Step {
  return { state: "waiting", ...(writer?.applying && { reason: writer.applying.reason }) };
}

/** The cluster was waiting, and no write that rolls it is queued any more. */
function afterWaiting(turn: Turn, { revision }: Rollout, facts: RolloutFacts): Step {
  if (facts.isHealingOnly) return { state: "waiting", reason: "It waits for a commit without errors." };
  const writer = facts.units.get(turn.by ?? turn.name);
  if (!writer || (writer.change?.revision ?? revision) !== revision) return { state: "cancelled" };
  // If nothing stops the change, it was written by a pass whose status never reached the branch.
  return writer.applying ? waiting(writer) : byHealth(turn, facts);
}

function byHealth({ name, state, reason }: Turn, { units, progress }: RolloutFacts): Step {
  const unit = units.get(name);
  if (!unit || unit.health === "deleting") return { state: state === "failed" ? state : "cancelled" };
  if (unit.health === "failed") return { state: "failed", reason: unit.message };
  if (unit.health === "unknown" && state === "failed") return { state, ...(reason && { reason }) };
  if (progress.get(name)?.readyAt) return { state: "soaking" };
  return { state: unit.health === "ready" && !progress.has(name) ? "done" : "running" };
}

function withTurns(rollout: Rollout, clusters: readonly Turn[], { now }: RolloutFacts): Rollout {
  const { endedAt, ...open } = rollout;
  const statesOf = (turns: readonly Turn[]) => turns.map(({ state }) => state).join();
  const hasMoved = statesOf(clusters) !== statesOf(rollout.clusters);
  const state = rolloutState(clusters);
  return {
    ...open,
    state,
    message: rolloutMessage(state, clusters),
    progressedAt: hasMoved ? formatTime(now) : rollout.progressedAt,
    ...(!clusters.some(isUnfinished) && { endedAt: endedAt ?? formatTime(now) }),
    clusters,
  };
}
