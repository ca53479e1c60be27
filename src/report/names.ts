// Names objects and lists of objects in few words, without letting two objects share a name.

import { memoized } from "../lib/collections.ts";
import { count, someOf } from "../lib/text.ts";
import { describeId, shortNamer } from "../model/short-names.ts";
import type { TargetStatus } from "../model/status.ts";
import { namesakesAmong, nounOf, oneOfEachKind } from "./namesakes.ts";
import type { Units } from "./unit-changes.ts";

export interface Names {
  /** Returns text such as "cluster store-05". */
  one(id: string): string;
  /** Returns text such as "8 clusters: store-01, store-02, store-03 and 5 more". */
  list(ids: readonly string[], most?: number): string;
  /** Returns text such as "2 clusters (store-01, store-02)". */
  inSentence(ids: readonly string[], most?: number): string;
}

/**
 * Matches an id whose kind has a group, or that has a namespace. Other text with a slash, such as HTTP/1.1, has
 * neither. After a quote an id is part of a line to paste, and stays.
 */
const LONG_ID = /(?<![\w"'`/.-])[A-Z]\w*(?:(?:\.[a-z\d-]+)+|\/[a-z\d-]+)\/[\w.:/-]*\w/g;

const MOST_NAMES = 3;

const withoutRepeats = memoized((ids: readonly string[]) => [...new Set(ids)]);

type Frame = (amount: string, names: string) => string;

/**
 * `known` and the names of `units` are all ids that the reader could confuse. Those that would get the same name keep
 * more of their id.
 */
export function namesAmong(known: Iterable<string>, ...units: readonly Units[]): Names {
  const namesakesOf = namesakesAmong(units, [...known]);
  const namerAmong = memoized((namesakes: readonly string[]) => shortNamer(namesakes));

  function one(id: string): string {
    const namesakes = namesakesOf(nounOf(id)).get(describeId(id));
    if (!namesakes) return describeId(id);
    const tail = namerAmong(namesakes)(id);
    return tail === id ? id : `${nounOf(id)} ${tail}`;
  }

  /** `frame` puts together the count and the names of several things of one kind. */
  function enumerate(ids: readonly string[], most: number, frame: Frame): string {
    const distinct = withoutRepeats(ids);
    const noun = nounOf(distinct[0] ?? "");
    const prefix = `${noun} `;
    // Without namesakes, all ids of a kind are labelled alike.
    const samples = namesakesOf(noun).size > 0 ? distinct : oneOfEachKind(distinct);
    const isAlike = distinct.length > 1 && samples.every((id) => one(id).startsWith(prefix));
    const labelOf = (id: string) => (isAlike ? one(id).slice(prefix.length) : one(id));
    // The others are only counted.
    const names = someOf(distinct.slice(0, most).map(labelOf).concat(distinct.slice(most)), most);
    return isAlike ? frame(count(distinct.length, noun, pluralOf(noun)), names) : names;
  }

  return {
    one,
    list: (ids, most = MOST_NAMES) => enumerate(ids, most, (amount, names) => `${amount}: ${names}`),
    inSentence: (ids, most = MOST_NAMES) => enumerate(ids, most, (amount, names) => `${amount} (${names})`),
  };
}

/** `subject` is what the sentence is about. An id that would get the same short name stays long enough to differ. */
export function withShortIds(sentence: string, subject: string): string {
  const names = namesAmong([subject, ...(sentence.match(LONG_ID) ?? [])]);
  return sentence.replace(LONG_ID, (id) => names.one(id));
}

/** Names for everything that these statuses mention. */
export function namesIn(statuses: readonly TargetStatus[]): Names {
  const entries = statuses.flatMap(({ failed, held, waiting, pending, drift }) => [
    ...failed,
    ...held,
    ...waiting,
    ...pending,
    ...drift,
  ]);
  return namesAmong(
    entries.map(({ object }) => object),
    ...statuses.map(({ units }) => units),
  );
}

/** Returns "cluster", "server" or "object". */
export function plainNounOf(id: string): string {
  const noun = nounOf(id);
  return noun === "cluster" || noun === "server" ? noun : "object";
}

/** Returns "cluster" or "server" if all of these are one, and otherwise "object". */
export function sharedNounOf(ids: readonly string[]): string {
  const [noun = "object", ...others] = new Set(oneOfEachKind(ids).map(plainNounOf));
  return others.length === 0 ? noun : "object";
}

/** A kind has no plural that can be worked out, so it is counted as "3 Ingress objects". */
function pluralOf(noun: string): string {
  return noun === noun.toLowerCase() ? `${noun}s` : `${noun} objects`;
}
