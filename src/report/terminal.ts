// Makes text safe to print on a terminal, and colours it.

import { styleText } from "node:util";

export type Style = "bold" | "dim" | "red" | "yellow" | "green" | "cyan";

/** Makes text safe for a terminal. It also applies the style, if one is given and colour is on. */
export type Paint = (style: Style | undefined, text: string) => string;

/**
 * Matches control characters, Unicode's line and paragraph separators, the marks that reorder text, and those that hide
 * in it. The two joiners are left out, because Persian, the Indic scripts and emoji need them.
 */
export const UNPRINTABLE =
  /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\u200b\u2060-\u206f\ufeff\ufff9-\ufffb\u{e0000}-\u{e007f}]/gu;
/** Matches the `::` with which a line gives a command to the runners of GitHub and Gitea. They skip indentation. */
const COMMAND_AT_START = /^([^\S\n]*)::/gm;
/** Captures `##`, `##vso` or `##teamcity` before a bracket. Runners obey these anywhere in a line. */
const COMMAND_ANYWHERE = /(##[a-z]*)\[/gi;
const WHITESPACE = /\s/;
export const REPLACEMENT_CHARACTER = "\ufffd";

/** Replaces each unprintable character with exactly one safe character, so that columns stay where they are. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => (WHITESPACE.test(character) ? " " : REPLACEMENT_CHARACTER));
}

/** Puts a backslash into whatever a CI runner would take for a command when it reads our output. */
export function withoutCiCommands(text: string): string {
  return text.replace(COMMAND_AT_START, "$1\\::").replace(COMMAND_ANYWHERE, "$1\\[");
}

export function createPaint(useColour: boolean): Paint {
  return (style, text) => {
    const safeText = printable(text);
    if (!useColour || !style) return safeText;
    return styleText(style, safeText, { validateStream: false });
  };
}

const STYLES: ReadonlyMap<string, Style> = new Map([
  ...["failed", "unreachable", "invalid", "halted"].map((word) => [word, "red"] as const),
  ...["degraded", "blocked", "held", "drifted", "open"].map((word) => [word, "yellow"] as const),
  ...["ready", "synced", "done"].map((word) => [word, "green"] as const),
]);

/** Colours a health or a state by how good it is. */
export function styled(word: string): { text: string; style: Style | undefined } {
  return { text: word, style: STYLES.get(word) };
}
