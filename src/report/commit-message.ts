// Writes the message of a commit on the status branch.

import { isDeepStrictEqual } from "node:util";
import { count, shorten, shortRevision } from "../lib/text.ts";
import type { TargetStatus, UnitStatus } from "../model/status.ts";
import { withoutReferences } from "./escapes.ts";
import { capped } from "./status-text.ts";
import { healthTally } from "./tally.ts";

export interface StatusChange {
  status: TargetStatus;
  /** This is undefined if the branch has no status for the target yet. */
  before: TargetStatus | undefined;
}

const LONGEST_SUBJECT = 120;
const LONGEST_LINE = 240;

/** The subject says what changed, so that the log of the branch reads as the history of the fleet. */
export function commitMessage(changes: readonly StatusChange[]): string {
  const summaries = changes.map((change) => `${change.status.target}: ${summarize(change)}`);
  const subject = shorten(withoutReferences(summaries.join("; ")), LONGEST_SUBJECT);

  // The subject may be too short for the summaries of several targets, so the body repeats them.
  const bodyLines = summaries.length > 1 ? [...summaries] : [];
  for (const change of changes) {
    const events = [...obstacleEvents(change), ...unitEvents(change)];
    bodyLines.push(...capped(events, (event) => [shorten(`${change.status.target}: ${event}`, LONGEST_LINE)]));
  }
  if (bodyLines.length === 0) return `${subject}\n`;
  return `${subject}\n\n${bodyLines.map(withoutReferences).join("\n")}\n`;
}

function summarize(change: StatusChange): string {
  if (change.status.retired) return "no longer a target";
  const news = [summarizeState(change), summarizeDrift(change)].filter((phrase) => phrase !== undefined);
  return news.length > 0 ? news.join(", ") : summarizeUnits(change);
}

function summarizeState({ status, before }: StatusChange): string | undefined {
  const isNewCommit = status.revision !== before?.revision;
  if (!isNewCommit && status.state === before?.state) return undefined;
  const summary = `${status.state} at ${shortRevision(status.revision)}`;
  return isNewCommit && status.subject ? `${summary} (${status.subject})` : summary;
}

function summarizeDrift({ status, before }: StatusChange): string | undefined {
  const knownDrift = before?.drift ?? [];
  const newDrift = status.drift.filter((drift) => !knownDrift.some((known) => isDeepStrictEqual(known, drift)));
  const first = newDrift[0];
  if (!first) return undefined;
  const verb = first.corrected ? "corrected" : "found";
  const objects = newDrift.length > 1 ? count(newDrift.length, "object") : first.object;
  return `${verb} drift on ${objects}`;
}

function summarizeUnits({ status, before }: StatusChange): string {
  const oldUnits = unitsByName(before);
  const changed = status.units.filter((unit) => !isDeepStrictEqual(unit, oldUnits.get(unit.name)));
  const first = changed[0];
  if (!first) return status.message;
  if (changed.length > 1) return `units now ${healthTally(status)}`;
  const summary = `${first.name} is ${first.health}`;
  return first.message ? `${summary} (${first.message})` : summary;
}

/** Returns a line for each object that has failed or is held now, and was neither before. */
function obstacleEvents({ status, before }: StatusChange): string[] {
  const oldObstacles = before ? [...before.held, ...before.failed] : [];
  const alreadyStopped = new Set(oldObstacles.map(({ object }) => object));
  return [...status.failed, ...status.held]
    .filter(({ object }) => !alreadyStopped.has(object))
    .map(({ object, reason }) => `${object}: ${reason}`);
}

/** Returns a line for each unit that is new or gone, or has another health or version. A first status has no lines. */
function unitEvents({ status, before }: StatusChange): string[] {
  if (!before) return [];
  const oldUnits = unitsByName(before);
  const currentNames = new Set(status.units.map(({ name }) => name));
  const changes = status.units
    .map((unit) => describeUnitChange(unit, oldUnits.get(unit.name)))
    .filter((line) => line !== undefined);
  const removals = [...oldUnits.keys()].filter((name) => !currentNames.has(name)).map((name) => `${name} is gone`);
  return [...changes, ...removals];
}

function describeUnitChange({ name, health, details }: UnitStatus, old: UnitStatus | undefined): string | undefined {
  const line = old ? `${name} is ${health}` : `${name} is new and ${health}`;
  const version = details?.version;
  if (version && version !== old?.details?.version) return `${line}, for version ${version}`;
  return health === old?.health ? undefined : line;
}

function unitsByName(status: TargetStatus | undefined): Map<string, UnitStatus> {
  return new Map(status?.units.map((unit) => [unit.name, unit]));
}
