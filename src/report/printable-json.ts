// Writes JSON that reads back as the same value, and that does nothing to a terminal or a CI runner.

import { UNPRINTABLE } from "./terminal.ts";

/** Matches the bracket of a runner's command, such as `##[error]`. */
const COMMAND_BRACKET = /\[(?<=##[a-z]*\[)/gi;
const UNPRINTABLE_BUT_LAYOUT = new RegExp(`(?![\\n\\t])${UNPRINTABLE.source}`, UNPRINTABLE.flags);

export function printableJson(value: unknown, indentation = 0): string {
  return escapeInStrings(JSON.stringify(value, undefined, indentation), jsonEscape);
}

/** Apart from line breaks and tabs, these characters occur only between double quotes, where an escape is understood. */
export function escapeInStrings(text: string, escapeOne: (character: string) => string): string {
  return text.replace(UNPRINTABLE_BUT_LAYOUT, escapeOne).replace(COMMAND_BRACKET, escapeOne);
}

/** JSON escapes each half of a surrogate pair. */
export function jsonEscape(character: string): string {
  const halves = character.split("").map((half) => `\\u${half.charCodeAt(0).toString(16).padStart(4, "0")}`);
  return halves.join("");
}
