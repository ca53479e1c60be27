// Works out what happened between two statuses of a target. `history` and the commit messages tell these events.

import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../lib/collections.ts";
import type { CommitInfo, Rollout, RolloutState, TurnState } from "../model/rollout.ts";
import type { Drift, Obstacle, SourceLine, TargetState, TargetStatus, UnitStatus } from "../model/status.ts";
import type { HealthState } from "../model/unit.ts";
import { summaryOf } from "./concern-text.ts";
import { newestCommit, wantedVersion } from "./facts.ts";
import { withoutShared } from "./unit-changes.ts";

/** `running` is absent where the status does not record it. */
export interface Versions {
  running?: readonly string[];
  wanted?: string;
}

/** `name` is the id of a unit or an object. An event without one is about the whole target. */
export type Event =
  | { type: "commit"; commit: CommitInfo }
  | { type: "state"; state: TargetState; message: string }
  | { type: "rollout"; commit: CommitInfo; state: RolloutState; message: string }
  | { type: "added"; name: string; health: HealthState; message: string; version?: Versions }
  | { type: "removed"; name: string; commit: CommitInfo }
  | { type: "health"; name: string; from: HealthState; health: HealthState; message: string }
  | { type: "running"; name: string; from?: readonly string[]; running: readonly string[] }
  | { type: "wanted"; name: string; from?: string; wanted: string; commit?: CommitInfo }
  | { type: "change"; name: string; commit: CommitInfo; source?: SourceLine & { revision: string } }
  | { type: "turn"; name: string; commit: CommitInfo; state: TurnState; reason?: string }
  | ({ type: "held" | "refused"; name: string } & Omit<Obstacle, "object">)
  | { type: "released"; name: string; unit?: string }
  | ({ type: "drift"; name: string; seenAt: string } & Omit<Drift, "object" | "at">)
  | { type: "drift-ended"; name: string; unit?: string };

/** An event as `history` gives it. `statusCommit` is the commit of the status branch that recorded it. */
export type DatedEvent = Event & { at: string; target: string; statusCommit: string };

/** `before` is undefined for a target's first status. */
export function eventsBetween(before: TargetStatus | undefined, after: TargetStatus): Event[] {
  return [
    ...targetEvents(before, after),
    ...obstacleEvents(before, after),
    ...unitEvents(before, after),
    ...rolloutEvents(before, after),
    ...driftEvents(before?.drift ?? [], after.drift),
  ];
}

export function isDriftEvent({ type }: Event): boolean {
  return type === "drift" || type === "drift-ended";
}

/** Whether an event is about this unit or object, or about an object of this unit. */
export function isAbout(event: Event, id: string): boolean {
  return ("name" in event && event.name === id) || ("unit" in event && event.unit === id);
}

function targetEvents(before: TargetStatus | undefined, after: TargetStatus): Event[] {
  const events: Event[] = [];
  if (after.revision !== before?.revision) events.push({ type: "commit", commit: newestCommit(after) });
  if (after.state !== before?.state || after.retired !== before.retired) {
    events.push({ type: "state", state: after.state, message: summaryOf(after) });
  }
  return events;
}

function obstacleEvents(before: TargetStatus | undefined, after: TargetStatus): Event[] {
  function added(type: "held" | "refused", old: readonly Obstacle[], current: readonly Obstacle[]): Event[] {
    const reasons = new Map(old.map(({ object, reason }) => [object, reason]));
    // A refusal may quote a request's id, and so differ on every try.
    const isNew = ({ object, reason }: Obstacle) =>
      type === "held" ? reasons.get(object) !== reason : !reasons.has(object);
    return current.filter(isNew).map(({ object, ...rest }) => ({ ...rest, type, name: object }));
  }
  const stillStopped = new Set([...after.held, ...after.failed].map(({ object }) => object));
  const released = (before?.held ?? []).filter(({ object }) => !stillStopped.has(object));
  return [
    ...added("refused", before?.failed ?? [], after.failed),
    ...added("held", before?.held ?? [], after.held),
    ...released.map(({ object, unit }): Event => ({ type: "released", name: object, ...(unit && { unit }) })),
  ];
}

function unitEvents(before: TargetStatus | undefined, after: TargetStatus): Event[] {
  const units = withoutShared(before?.units, after.units);
  const oldUnits = new Map(units.before.map((unit) => [unit.name, unit]));
  const events: Event[] = [];
  for (const unit of units.after) {
    const old = oldUnits.get(unit.name);
    oldUnits.delete(unit.name);
    if (unit.change && unit.change.revision !== old?.change?.revision) {
      const source = unit.source && { ...unit.source, revision: after.revision };
      events.push({ type: "change", name: unit.name, commit: unit.change, ...(source && { source }) });
    }
    events.push(...(old ? changesOf(old, unit, after) : [additionOf(unit)]));
  }
  for (const name of oldUnits.keys()) events.push({ type: "removed", name, commit: newestCommit(after) });
  return events;
}

function additionOf(unit: UnitStatus): Event {
  const { name, health, message } = unit;
  const wanted = wantedVersion(unit);
  const version = unit.version ?? (wanted ? { wanted } : undefined);
  return { type: "added", name, health, message, ...(version && { version }) };
}

function changesOf(old: UnitStatus, unit: UnitStatus, status: TargetStatus): Event[] {
  const { name, health, message } = unit;
  const events: Event[] = [];
  const [oldWanted, wanted] = [wantedVersion(old), wantedVersion(unit)];
  if (wanted && wanted !== oldWanted) {
    // An earlier release recorded no `change`, so this event names the commit instead.
    const origin = unit.change ? {} : { commit: newestCommit(status) };
    events.push({ type: "wanted", name, ...(oldWanted && { from: oldWanted }), wanted, ...origin });
  }
  if (health !== old.health) events.push({ type: "health", name, from: old.health, health, message });
  const [oldRunning, running] = [old.version?.running, unit.version?.running];
  if (running && running.join() !== (oldRunning ?? []).join()) {
    events.push({ type: "running", name, ...(oldRunning && { from: oldRunning }), running });
  }
  return events;
}

function rolloutEvents(before: TargetStatus | undefined, after: TargetStatus): Event[] {
  return (after.rollouts ?? []).toReversed().flatMap((rollout) => {
    const old = before?.rollouts?.find(({ revision }) => revision === rollout.revision);
    const commit = commitOf(rollout);
    const oldStates = new Map(old?.clusters.map(({ name, state }) => [name, state]));
    const events = rollout.clusters
      .filter(({ name, state }) => state !== oldStates.get(name))
      .map(({ name, state, reason }): Event => ({ type: "turn", name, commit, state, ...(reason && { reason }) }));
    const { state, message } = rollout;
    if (state !== old?.state) events.push({ type: "rollout", commit, state, message });
    return events;
  });
}

function commitOf({ revision, subject, author }: Rollout): CommitInfo {
  return { revision, ...(subject && { subject }), ...(author && { author }) };
}

function driftEvents(before: readonly Drift[], after: readonly Drift[]): Event[] {
  const known = groupBy(before, ({ object }) => object);
  const fresh = after.filter((drift) => !known.get(drift.object)?.some((old) => isDeepStrictEqual(old, drift)));
  const accountedFor = new Set([...fresh, ...after.filter(({ corrected }) => !corrected)].map(({ object }) => object));
  const ended = before.filter(({ object, corrected }) => !corrected && !accountedFor.has(object));
  return [
    ...fresh.map(({ object, at, ...rest }): Event => ({ ...rest, type: "drift", name: object, seenAt: at })),
    ...ended.map(({ object, unit }): Event => ({ type: "drift-ended", name: object, ...(unit && { unit }) })),
  ];
}
