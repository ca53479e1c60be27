// Names objects and lists of objects in few words, without letting two objects share a name.

import { groupBy } from "../lib/collections.ts";
import { count, someOf } from "../lib/text.ts";
import { describeId, shortNamer } from "../model/short-names.ts";
import type { TargetStatus } from "../model/status.ts";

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

type Frame = (amount: string, names: string) => string;

/** `known` are all ids that the reader could confuse. Those that would get the same name keep more of their id. */
export function namesAmong(known: Iterable<string>): Names {
  const byDescription = groupBy(new Set(known), describeId);

  function one(id: string): string {
    const description = describeId(id);
    const namesakes = byDescription.get(description) ?? [];
    if (namesakes.length <= 1) return description;
    const tail = shortNamer(namesakes)(id);
    return tail === id ? id : `${nounOf(id)} ${tail}`;
  }

  /** `frame` puts together the count and the names of several things of one kind. */
  function enumerate(ids: readonly string[], most: number | undefined, frame: Frame): string {
    const distinct = [...new Set(ids)];
    const labels = distinct.map(one);
    const noun = nounOf(distinct[0] ?? "");
    const prefix = `${noun} `;
    if (labels.length < 2 || !labels.every((label) => label.startsWith(prefix))) return someOf(labels, most);
    const bare = labels.map((label) => label.slice(prefix.length));
    return frame(count(bare.length, noun, pluralOf(noun)), someOf(bare, most));
  }

  return {
    one,
    list: (ids, most) => enumerate(ids, most, (amount, names) => `${amount}: ${names}`),
    inSentence: (ids, most) => enumerate(ids, most, (amount, names) => `${amount} (${names})`),
  };
}

/** `subject` is what the sentence is about. An id that would get the same short name stays long enough to differ. */
export function withShortIds(sentence: string, subject: string): string {
  const names = namesAmong([subject, ...(sentence.match(LONG_ID) ?? [])]);
  return sentence.replace(LONG_ID, (id) => names.one(id));
}

/** Names for everything that these statuses mention. */
export function namesIn(statuses: readonly TargetStatus[]): Names {
  return namesAmong(
    statuses.flatMap(({ units, failed, held, waiting, pending, drift }) => [
      ...units.map(({ name }) => name),
      ...[...failed, ...held, ...waiting, ...pending, ...drift].map(({ object }) => object),
    ]),
  );
}

/** Returns "cluster", "server", or a kind without its group. */
export function nounOf(id: string): string {
  return describeId(id).split(" ", 1)[0] ?? "";
}

/** Returns "cluster", "server" or "object". */
export function plainNounOf(id: string): string {
  const noun = nounOf(id);
  return noun === "cluster" || noun === "server" ? noun : "object";
}

/** A kind has no plural that can be worked out, so it is counted as "3 Ingress objects". */
function pluralOf(noun: string): string {
  return noun === noun.toLowerCase() ? `${noun}s` : `${noun} objects`;
}
