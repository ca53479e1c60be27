// Turns statuses into the lists that `get` shows, with trouble first. These are its JSON too.

import { compareText, memoized } from "../lib/collections.ts";
import type { Heartbeat, Heartbeats } from "../model/heartbeat.ts";
import { isOpen, type Rollout } from "../model/rollout.ts";
import type { Drift, TargetStatus, UnitStatus } from "../model/status.ts";
import { summaryOf } from "./concern-text.ts";
import { hasTrouble } from "./concerns.ts";
import { newestCommit } from "./facts.ts";
import { heartbeatOf } from "./heartbeats.ts";
import { byTrouble, byUrgency } from "./tally.ts";
import { byRun, concatenated, ofCategory } from "./unit-changes.ts";

export type UnitRow = UnitStatus & { target: string };
export type DriftRow = Drift & { target: string };
export type RolloutRow = Rollout & { target: string };

export interface TargetRow extends Pick<TargetStatus, "target" | "state" | "appliedRevision" | "retired"> {
  revision: string;
  /** Its health and its state of applying, in words. */
  summary: string;
  /** Whether it needs a person. Waiting does not. */
  hasTrouble: boolean;
  clusters: { ready: number; total: number };
  heartbeat?: Heartbeat;
}

// A spread would give each row a shape of its own in V8, which makes every later read of it slow.
const rowsByRun = byRun((run) =>
  memoized((target: string): UnitRow[] => run.map((unit) => Object.assign({}, unit, { target })), new Map()),
);

export function unitRows(statuses: readonly TargetStatus[], category: UnitStatus["category"]): UnitRow[] {
  const rows = statuses.flatMap(({ target, units }) =>
    rowsByRun(ofCategory(units, category)).map((rowsOn) => rowsOn(target)),
  );
  return byTrouble(concatenated(rows));
}

export function targetRows(statuses: readonly TargetStatus[], heartbeats: Heartbeats): TargetRow[] {
  return byUrgency(statuses).map((status) => {
    const { target, state, appliedRevision, retired } = status;
    const clusters = status.units.filter(({ category }) => category === "cluster");
    const heartbeat = heartbeatOf(heartbeats, target);
    return {
      target,
      state,
      summary: summaryOf(status),
      hasTrouble: hasTrouble(status),
      ...newestCommit(status),
      appliedRevision,
      clusters: { ready: clusters.filter(({ health }) => health === "ready").length, total: clusters.length },
      ...(heartbeat && { heartbeat }),
      ...(retired && { retired }),
    };
  });
}

/** Open drift comes first, and then the newest. */
export function driftRows(statuses: readonly TargetStatus[]): DriftRow[] {
  const rows = statuses.flatMap(({ target, drift }) => drift.map((each) => ({ ...each, target })));
  return rows.sort((a, b) => Number(a.corrected) - Number(b.corrected) || compareText(b.at, a.at));
}

/** Halted rollouts come first, then the other open ones, and then the newest. */
export function rolloutRows(statuses: readonly TargetStatus[]): RolloutRow[] {
  const rows = statuses.flatMap(({ target, rollouts = [] }) => rollouts.map((rollout) => ({ ...rollout, target })));
  const urgencyOf = (rollout: Rollout) => Number(rollout.state === "halted") + Number(isOpen(rollout));
  return rows.sort((a, b) => urgencyOf(b) - urgencyOf(a) || compareText(b.startedAt, a.startedAt));
}
