// Writes the message of a commit on the status branch.

import { isDeepStrictEqual } from "node:util";
import { count, shorten, shortRevision } from "../lib/text.ts";
import type { TargetStatus } from "../model/status.ts";
import { isAiling } from "../model/unit.ts";
import { summaryOf } from "./concern-text.ts";
import { withoutReferences } from "./escapes.ts";
import { sentenceOf, tell } from "./event-text.ts";
import { type Event, eventsBetween } from "./events.ts";
import { type Names, namesIn } from "./names.ts";
import { capped } from "./status-text.ts";
import { byTrouble, healthTally } from "./tally.ts";
import { withoutShared } from "./unit-changes.ts";

export interface StatusChange {
  status: TargetStatus;
  /** This is undefined if the branch has no status for the target yet. */
  before: TargetStatus | undefined;
}

interface News extends StatusChange {
  events: readonly Event[];
  names: Names;
}

const LONGEST_SUBJECT = 120;
const LONGEST_LINE = 240;

/** The subject says what changed, so that the log of the branch reads as the history of the fleet. */
export function commitMessage(changes: readonly StatusChange[]): string {
  const allNews = changes.map(({ status, before }) => ({
    status,
    before,
    events: eventsBetween(before, status),
    names: namesIn(before ? [before, status] : [status]),
  }));
  const summaries = allNews.map((news) => `${news.status.target}: ${summarize(news)}`);
  const subject = shorten(withoutReferences(summaries.join("; ")), LONGEST_SUBJECT);

  // The subject may be too short for the summaries of several targets, so the body repeats them.
  const bodyLines = summaries.length > 1 ? [...summaries] : [];
  for (const news of allNews) {
    bodyLines.push(...capped(eventLines(news), (line) => [shorten(`${news.status.target}: ${line}`, LONGEST_LINE)]));
  }
  if (bodyLines.length === 0) return `${subject}\n`;
  return `${subject}\n\n${bodyLines.map(withoutReferences).join("\n")}\n`;
}

function summarize(news: News): string {
  if (news.status.retired) return "no longer a target";
  const phrases = [summarizeAilments(news), summarizeState(news), summarizeDrift(news), summarizeRollout(news)];
  return phrases.filter((phrase) => phrase !== undefined).join(", ") || summarizeUnits(news);
}

/** A unit that has just broken leads, so that "synced" cannot hide it. */
function summarizeAilments({ status, before, names }: News): string | undefined {
  const units = withoutShared(before?.units, status.units);
  const oldHealth = new Map(units.before.map(({ name, health }) => [name, health]));
  const broken = byTrouble(units.after.filter((unit) => isAiling(unit) && unit.health !== oldHealth.get(unit.name)));
  const [first] = broken;
  if (!first) return undefined;
  if (broken.length > 1)
    return `${healthTally({ units: broken })}: ${names.inSentence(broken.map(({ name }) => name))}`;
  return `${names.one(first.name)} ${first.health === "failed" ? "has failed" : "is degraded"}${inBrackets(shorten(first.message, LONGEST_SUBJECT / 2))}`;
}

function summarizeState({ status, before }: News): string | undefined {
  const isNewCommit = status.revision !== before?.revision;
  if (!isNewCommit && status.state === before?.state) return undefined;
  return `${status.state} at ${shortRevision(status.revision)}${isNewCommit ? inBrackets(status.subject) : ""}`;
}

function summarizeDrift({ events, names }: News): string | undefined {
  const drift = events.filter((event) => event.type === "drift");
  const [first] = drift;
  if (!first) return undefined;
  const objects = drift.length > 1 ? count(drift.length, "object") : names.one(first.name);
  return `${first.corrected ? "corrected" : "found"} drift on ${objects}`;
}

function summarizeRollout({ events }: News): string | undefined {
  const latest = events.findLast((event) => event.type === "rollout");
  return latest && `rollout ${latest.state}`;
}

function summarizeUnits({ status, before, names }: News): string {
  const units = withoutShared(before?.units, status.units);
  const oldUnits = new Map(units.before.map((unit) => [unit.name, unit]));
  const changed = units.after.filter((unit) => !isDeepStrictEqual(unit, oldUnits.get(unit.name)));
  const otherHealth = changed.filter(({ name, health }) => health !== oldUnits.get(name)?.health);
  const [first, second] = otherHealth.length > 0 ? otherHealth : changed;
  if (!first) return summaryOf(status);
  if (second) return `units now ${healthTally(status)}`;
  const version = first.version?.running.length ? ` on ${first.version.running.join(" and ")}` : "";
  return `${names.one(first.name)} is ${first.health}${version}${inBrackets(first.message)}`;
}

function inBrackets(text: string | undefined): string {
  return text ? ` (${text})` : "";
}

/** The subject has the state. In a first status every unit is new, which is not worth a line for each. */
function eventLines({ events, before, names }: News): string[] {
  const worthTelling = events.filter(
    ({ type }) => type !== "state" && (before || (type !== "added" && type !== "change")),
  );
  return tell(worthTelling).map((telling) => sentenceOf(telling, names));
}
