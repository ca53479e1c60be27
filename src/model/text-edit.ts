// Edits to a file that a person has written, which leave its comments and its layout as they are.

import type { Location } from "./finding.ts";

export interface TextEdit {
  /** Edits are made from right to left, so that none moves the place of another. */
  at: Pick<Location, "file" | "line" | "column">;
  /** Equal for two edits that do the same. */
  key: string;
  /** Changes the file's lines in place, and never their number. Returns false if they are not as expected. */
  apply(lines: string[]): boolean;
}

/** One of the texts that a value is made of, where a person has written it. */
export interface ValueSource {
  text: string;
  at: Location;
  /** Set if every row of a set gets this text. */
  isShared?: boolean;
  /** For a variable that is shared: the edit that gives this one row another value. */
  override?(text: string): TextEdit;
}

/** Matches what may stand between the start of a value and its text: an anchor, a tag, a quote and spaces. */
const BEFORE_TEXT = /^\s*(?:[&!]\S+\s+)*["']?\s*/;

/** Replaces the text of the scalar or the cell that starts at this place. */
export function replaceText({ at, text: from }: Pick<ValueSource, "at" | "text">, to: string): TextEdit {
  return {
    at,
    key: JSON.stringify([at.file, at.line, at.column, to]),
    apply(lines) {
      const line = lines[at.line - 1] ?? "";
      const start = at.column - 1 + (BEFORE_TEXT.exec(line.slice(at.column - 1))?.[0].length ?? 0);
      if (!line.startsWith(from, start)) return false;
      lines[at.line - 1] = line.slice(0, start) + to + line.slice(start + from.length);
      return true;
    },
  };
}
