// Formats the pieces of a message: quotes, counts, lists and suggestions for misspelt words.

import { distance } from "fastest-levenshtein";

const LONGEST_QUOTE = 80;
/** Matches text that needs no quotes in a shell. */
const SHELL_SAFE = /^[\w+:/.@=-]+$/;

/** Returns the candidate of which the word is most likely a misspelling, or undefined if none is close enough. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let maxEdits = Math.min(3, Math.floor(word.length / 3) + 1);
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) > maxEdits) continue;
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits > maxEdits) continue;
    best = candidate;
    // A later candidate wins only if it is closer.
    maxEdits = edits - 1;
  }
  return best;
}

export function didYouMean(word: string, candidates: Iterable<string>): string | undefined {
  const guess = nearest(word, candidates);
  return guess === undefined ? undefined : `Did you mean ${quote(guess)}?`;
}

/** Cuts text to at most `length` characters, of which the last is then an ellipsis. */
export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** Puts text in double quotes for a message. It escapes line breaks, and shortens long text. */
export function quote(text: string): string {
  return JSON.stringify(shorten(text, LONGEST_QUOTE));
}

/** Returns text such as "1 object" or "3 objects". */
export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

/** Lists the first few items and counts the rest, as in "a, b, c and 4 more". */
export function someOf(items: readonly string[], most = 3): string {
  const shown = items.slice(0, most).join(", ");
  return items.length > most ? `${shown} and ${items.length - most} more` : shown;
}

export function shortRevision(revision: string): string {
  return revision.slice(0, 7);
}

/** Quotes one word of a command that the user will paste into a shell, if the word needs quotes. */
export function shellWord(text: string): string {
  if (SHELL_SAFE.test(text)) return text;
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** For a phrase that starts a sentence. */
export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
