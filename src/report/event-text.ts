// Puts events into words, and tells equal events of several units once.

import { groupBy } from "../lib/collections.ts";
import { shortRevision } from "../lib/text.ts";
import { formatValue } from "./changes.ts";
import type { Event, Versions } from "./events.ts";
import { describeCommit, driftOutcome } from "./facts.ts";
import { type Names, plainNounOf } from "./names.ts";

export interface Telling {
  /** The units or objects. It is empty for an event of the whole target. */
  ids: string[];
  phrase: string;
  /** The first of the events that are told. */
  event: Event;
}

const MOST_FIELDS = 5;
const MOST_NAMES = 5;

/** Drift is never grouped, because a list of names may be cut short, and the names are what its reader wants. */
export function tell(events: readonly Event[]): Telling[] {
  const tellings = events.map((event) => ({ event, phrase: phraseOf(event) }));
  const groups = groupBy(tellings, (each) =>
    each.event.type === "drift" ? each : `${nounOf(each.event)} ${each.phrase}`,
  );
  return [...groups.values()].map((group) => ({
    ids: group.flatMap(({ event }) => ("name" in event ? [event.name] : [])),
    ...group[0],
  }));
}

function nounOf(event: Event): string {
  return "name" in event ? plainNounOf(event.name) : "";
}

/** The phrase has no subject, so that it fits one unit or many. */
function phraseOf(event: Event): string {
  switch (event.type) {
    case "commit":
      return `new commit ${describeCommit(event.commit)}`;
    case "state":
      return withCause(event.state, event.message);
    case "rollout":
      return withCause(`rollout of ${shortRevision(event.commit.revision)} ${event.state}`, event.message);
    case "turn":
      return withCause(`${event.state} in the rollout of ${shortRevision(event.commit.revision)}`, event.reason);
    case "added":
      return withCause(`new and ${event.health}${versionNote(event.version)}`, causeOf(event));
    case "removed":
      return `gone, at commit ${describeCommit(event.commit)}`;
    case "health":
      return withCause(`${event.health}, was ${event.from}`, causeOf(event));
    case "running":
      return `running ${event.running.join(" and ") || "no known version"}${was(event.from?.join(" and "))}`;
    case "wanted":
      return `git wants ${event.wanted}${was(event.from)}${event.commit ? `, at commit ${describeCommit(event.commit)}` : ""}`;
    case "change":
      return `changed by commit ${describeCommit(event.commit)}`;
    case "held":
      return withCause("held", event.reason);
    case "refused":
      return withCause("could not be applied", event.reason);
    case "released":
      return "no longer held";
    case "drift":
      return `drift ${event.corrected ? driftOutcome(event) : "found"}: ${driftDetails(event)}`;
    case "drift-ended":
      return "drift is gone";
  }
}

function withCause(phrase: string, cause: string | undefined): string {
  return cause ? `${phrase}: ${cause}` : phrase;
}

/** A ready unit needs no explanation. Leaving its message out also lets equal events share a line. */
function causeOf({ health, message }: { health: string; message: string }): string {
  return health === "ready" ? "" : message;
}

function was(earlier: string | undefined): string {
  return earlier ? `, was ${earlier}` : "";
}

function versionNote(version: Versions | undefined): string {
  const parts = version?.running?.length ? [`running ${version.running.join(" and ")}`] : [];
  if (version?.wanted) parts.push(`git wants ${version.wanted}`);
  return parts.length > 0 ? ` (${parts.join(", ")})` : "";
}

function driftDetails({ fields, by }: Extract<Event, { type: "drift" }>): string {
  if (fields.length === 0) return "it was deleted";
  const changes = fields
    .slice(0, MOST_FIELDS)
    .map(({ path, live, desired }) => `${path} to ${formatValue(live)} (git has ${formatValue(desired)})`);
  const rest = fields.length > MOST_FIELDS ? ` and ${fields.length - MOST_FIELDS} more` : "";
  return `${by} set ${changes.join(", ")}${rest}`;
}

export function sentenceOf({ ids, phrase }: Telling, names: Names): string {
  return ids.length > 0 ? `${names.inSentence(ids, MOST_NAMES)}: ${phrase}` : phrase;
}
