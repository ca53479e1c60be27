// Makes text safe to print on a terminal, and colours it.

import { styleText } from "node:util";

export type Style = "bold" | "dim" | "red" | "yellow" | "green" | "cyan";

/** Makes text safe for a terminal. It also applies the style, if one is given and colour is on. */
export type Paint = (style: Style | undefined, text: string) => string;

/** Matches control characters, Unicode's line and paragraph separators, and the marks that reorder text. */
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const WHITESPACE = /\s/;
const REPLACEMENT_CHARACTER = "\ufffd";

/** Replaces each unprintable character with exactly one safe character, so that columns stay where they are. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => (WHITESPACE.test(character) ? " " : REPLACEMENT_CHARACTER));
}

export function createPaint(useColour: boolean): Paint {
  return (style, text) => {
    const safeText = printable(text);
    if (!useColour || !style) return safeText;
    return styleText(style, safeText, { validateStream: false });
  };
}
