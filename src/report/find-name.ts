// Finds the unit or target that a person means by the end of its name.

import { OperationalError } from "../lib/errors.ts";
import { didYouMean, quote, shellWord, someOf } from "../lib/text.ts";
import { shortNamer } from "../model/short-names.ts";
import type { TargetStatus, UnitStatus } from "../model/status.ts";
import type { DatedEvent } from "./events.ts";

export interface Candidate {
  target: string;
  /** A target's is `target/<name>`, so that it can be told from a cluster of the same name. */
  id: string;
  /** The first kind that has a match wins: a cluster's name must not be ambiguous because of its own templates. */
  kind: (typeof KINDS)[number];
}

export interface CurrentCandidate extends Candidate {
  status: TargetStatus;
  unit?: UnitStatus;
}

const KINDS = ["target", "unit", "plain", "retired", "object"] as const;
const MOST_CHOICES = 8;

export function candidatesIn(statuses: readonly TargetStatus[]): CurrentCandidate[] {
  return statuses.flatMap((status): CurrentCandidate[] => {
    const { target, retired } = status;
    const kindOf = ({ category }: UnitStatus) => (category ? "unit" : "plain");
    const units = status.units.map(
      (unit): CurrentCandidate => ({ target, id: unit.name, kind: retired ? "retired" : kindOf(unit), status, unit }),
    );
    return [{ target, id: `target/${target}`, kind: "target", status }, ...units];
  });
}

/** What the events mention, which may be gone by now. */
export function candidatesOfEvents(events: readonly DatedEvent[]): Candidate[] {
  return events.map((event): Candidate => {
    const { target, type } = event;
    if (!("name" in event)) return { target, id: `target/${target}`, kind: "target" };
    return { target, id: event.name, kind: type === "removed" || type === "added" ? "unit" : "object" };
  });
}

/** Fails with a message that says how to choose, or what may have been meant. `hint` is for a name that is like none. */
export function findByName<Found extends Candidate>(
  name: string,
  candidates: readonly Found[],
  hint: string,
  absent = "The status branch has no unit or target",
): Found {
  const matches = bestMatches(name, candidates);
  const [first, second] = matches;
  if (first && !second) return first;
  if (first) throw new OperationalError(`${quote(name)} is ambiguous. Write one of: ${choicesAmong(matches)}.`);

  const ids = [...new Set(candidates.map(({ id }) => id))];
  const segments = name.split("/").length;
  const guess = didYouMean(
    name,
    ids.map((id) => id.split("/").slice(-segments).join("/")),
  );
  throw new OperationalError(`${absent} ${quote(name)}. ${guess ?? hint}`.trim());
}

function bestMatches<Found extends Candidate>(name: string, candidates: readonly Found[]): Found[] {
  const wholeTails = candidates.filter(({ id }) => id === name || id.endsWith(`/${name}`));
  // "05" finds store-05, but only if nothing is called just that.
  const matches = wholeTails.length > 0 || name === "" ? wholeTails : candidates.filter(({ id }) => id.endsWith(name));
  const best = Math.min(...new Set(matches.map(rankOf)));
  const winners = matches.filter((match) => rankOf(match) === best);
  return [...new Map(winners.map((match) => [`${match.target} ${match.id}`, match])).values()];
}

/** Targets rank the same as clusters, servers and operators, as neither is more likely to be meant. */
function rankOf({ kind }: Candidate): number {
  return KINDS.indexOf(kind === "target" ? "unit" : kind);
}

/** Each choice can be pasted in place of the name. */
function choicesAmong(matches: readonly Candidate[]): string {
  const shortName = shortNamer(matches.map(({ id }) => id));
  const choices = matches.map(({ id, target, kind }) => {
    const tail = shortName(id);
    const rivals = matches.filter((other) => other.id.endsWith(`/${tail}`) && other.id !== id);
    const word = shellWord(kind === "target" || rivals.length > 0 ? id : tail);
    const isElsewhereToo = matches.some((other) => other.id === id && other.target !== target);
    return isElsewhereToo ? `${word} --target ${shellWord(target)}` : word;
  });
  return someOf(choices, MOST_CHOICES);
}
