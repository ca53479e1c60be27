// Turns an offset in a file into a line, a column and an excerpt that shows no secret.

import { lazy } from "../lib/collections.ts";
import { MASK } from "../lib/json-pointer.ts";
import { maskSecretsInText } from "../lib/secret-names.ts";
import type { Location } from "../model/finding.ts";
import type { Span } from "./positions.ts";

/** Matches `kind: Secret`, and the fields in which other kinds keep secrets. */
const SECRET_DOCUMENT =
  /kind["']?\s*:\s*["']?secret|stringData|user_?Data|pullSecret|suppliedKey|client-key-data|password["']?\s*:/i;
/** Matches a value after a name such as password, token or apiKey, and a URL with credentials. */
const SECRET_LINE = /(?:passw(?:or)?d|token|secret|credentials?|[a-z_-]key)["']?\s*[:=]\s*\S|:\/\/[^/\s]*@/i;
/** Matches the start of a line up to the colon after its key, with any indentation and list dashes. */
const LEADING_KEY = /^[\s-]*(["']?)[\w./-]{1,63}\1:(?=\s|$)/;
const LINE_BREAK = /\r\n?|\n/g;

/** This looks at the text and not at the parsed kind, so that it also works for broken and misspelt documents. */
export function mayHoldSecrets(text: string): boolean {
  return SECRET_DOCUMENT.test(text);
}

/** How much of a line may be shown: all of it, only its key with the value masked, or nothing. */
export type Exposure = "line" | "key" | "nothing";
export type Locator = (span: Span, exposure: Exposure) => Location;

/** The locator indexes the lines on its first use, so a file without findings costs nothing. */
export function createLocator(file: string, text: string): Locator {
  const lineStarts = lazy(() => findLineStarts(text));
  return ({ start, end }, exposure) => {
    const starts = lineStarts();
    // An offset in the blank space at the end of the file is reported on the last line that has text.
    const offset = Math.min(start, text.trimEnd().length);
    const lineIndex = lineIndexAt(starts, offset);
    const lineStart = starts[lineIndex] ?? 0;
    const line = text.slice(lineStart, starts[lineIndex + 1]).trimEnd();
    const column = Math.min(start - lineStart, line.length);
    const location: Location = { file, line: lineIndex + 1, column: column + 1 };
    const excerpt = excerptOf(line, { start: column, end: end - lineStart }, exposure);
    if (excerpt) location.excerpt = excerpt;
    return location;
  };
}

function findLineStarts(text: string): number[] {
  const starts = [0];
  for (const lineBreak of text.matchAll(LINE_BREAK)) starts.push(lineBreak.index + lineBreak[0].length);
  return starts;
}

function excerptOf(line: string, { start, end }: Span, exposure: Exposure): Location["excerpt"] {
  if (exposure === "nothing") return undefined;
  if (exposure === "line" && !SECRET_LINE.test(line) && maskSecretsInText(line) === line) {
    return { text: line, start, length: Math.min(end, line.length) - start };
  }
  const key = LEADING_KEY.exec(line)?.[0];
  if (key === undefined) return undefined;
  const text = key === line ? key : `${key} ${MASK}`;
  // The underline covers either the key without its colon, or the mask.
  if (start < key.length) return { text, start, length: key.length - 1 - start };
  return { text, start: key.length + 1, length: MASK.length };
}

/** Finds the last line that starts at or before the offset, by binary search. */
function lineIndexAt(lineStarts: readonly number[], offset: number): number {
  let low = 0;
  let high = lineStarts.length - 1;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((lineStarts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}
