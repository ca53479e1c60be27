// Decides whether one name is a slip of the fingers for another. It is strict enough to base an error on.

import { distance } from "fastest-levenshtein";

const SHORTEST_FOR_ONE_EDIT = 4;
const SHORTEST_FOR_TWO_EDITS = 10;
const SEPARATORS = /[\s_-]/g;

/** Letter case and separators do not count. Two swapped letters are always allowed, and a longer name may be further off. */
export function isMisspeltName(writtenName: string, knownName: string): boolean {
  const written = writtenName.replace(SEPARATORS, "").toLowerCase();
  const known = knownName.toLowerCase();
  const edits = distance(written, known);
  if (edits === 0) return true;
  if (edits === 1) return known.length >= SHORTEST_FOR_ONE_EDIT;
  return edits === 2 && (known.length >= SHORTEST_FOR_TWO_EDITS || isShuffled(written, known));
}

/** Whether two words have the same letters, in any order. */
export function isShuffled(a: string, b: string): boolean {
  return [...a].sort().join("") === [...b].sort().join("");
}
