// The rollouts of a fleet with their waves, and whatever else waits.

import { groupBy } from "../lib/collections.ts";
import { isOpen, type Rollout, type Turn } from "../model/rollout.ts";
import { shortNamer } from "../model/short-names.ts";
import type { TargetStatus } from "../model/status.ts";
import { runningVersions, unexplainedWaits } from "../report/facts.ts";
import { namesIn, withShortIds } from "../report/names.ts";
import { rolloutRows } from "../report/rows.ts";
import { activeIn, type CommitLink, commitLink, type Fleet, type UnitLink, unitIn } from "./links.ts";

export interface TurnView extends UnitLink, Pick<Turn, "state"> {
  /** How far a cluster that is under way has come, or why it has failed. */
  note: string;
}

/** What waits for one reason. */
export interface WaitView {
  target: string;
  subjects: string;
  reason: string;
  until?: string | undefined;
}

export interface RolloutView extends Pick<Rollout, "state" | "message" | "startedAt" | "progressedAt"> {
  target: string;
  commit: CommitLink;
  endedAt?: string | undefined;
  done: number;
  total: number;
  waves: { number: number; isCanary: boolean; turns: TurnView[] }[];
  waits: WaitView[];
}

export interface RolloutsView {
  rollouts: RolloutView[];
  /** Those that are part of no rollout. */
  waits: WaitView[];
}

const MOST_ENDED = 20;

export function rolloutsView(fleet: Fleet): RolloutsView {
  const statuses = new Map(activeIn(fleet).map((status) => [status.target, status]));
  const rows = rolloutRows([...statuses.values()]);
  const shown = [...rows.filter(isOpen), ...rows.filter((row) => !isOpen(row)).slice(0, MOST_ENDED)];
  return {
    rollouts: shown.map((row) => rolloutView(row, statuses.get(row.target) as TargetStatus, fleet)),
    waits: [...statuses.values()].flatMap((status) => waitViews(unexplainedWaits(status), status)),
  };
}

function rolloutView(rollout: Rollout, status: TargetStatus, fleet: Fleet): RolloutView {
  const { state, message, startedAt, progressedAt, endedAt, clusters } = rollout;
  const shortName = shortNamer(clusters.map(({ name }) => name));
  const waves = [...groupBy(clusters, ({ wave }) => wave)].sort(([a], [b]) => a - b);
  const untilByUnit = new Map(status.waiting.map(({ object, unit, until }) => [unit ?? object, until]));
  const waiting = clusters
    .filter((turn) => turn.state === "waiting")
    .map(({ name, by, reason = "It waits for its turn." }) => ({
      object: name,
      reason,
      until: untilByUnit.get(by ?? name),
    }));
  return {
    target: status.target,
    commit: commitLink(rollout, fleet),
    state,
    message,
    startedAt,
    progressedAt,
    endedAt,
    done: clusters.filter((turn) => turn.state === "done").length,
    total: clusters.length,
    waves: waves.map(([number, turns]) => ({
      number,
      isCanary: turns.some(({ canary }) => canary),
      turns: turns.map((turn) => ({
        target: status.target,
        id: turn.name,
        label: shortName(turn.name),
        state: turn.state,
        note: noteOn(turn, status),
      })),
    })),
    waits: waitViews(waiting, status),
  };
}

function noteOn({ name, state, reason = "" }: Turn, status: TargetStatus): string {
  if (state === "failed") return reason;
  const unit = state === "running" ? unitIn(status, name) : undefined;
  return unit ? `${unit.message || unit.health}; on ${runningVersions(unit)}` : "";
}

function waitViews(
  waits: readonly { object: string; reason: string; until?: string | undefined }[],
  status: TargetStatus,
): WaitView[] {
  if (waits.length === 0) return [];
  const names = namesIn([status]);
  return [...groupBy(waits, ({ reason }) => reason)].map(([reason, group]) => ({
    target: status.target,
    subjects: names.inSentence(
      group.map(({ object }) => object),
      5,
    ),
    reason: withShortIds(reason, ""),
    until: group.find(({ until }) => until)?.until,
  }));
}
