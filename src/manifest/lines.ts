import { lazy } from "../lib/collections.ts";
import { MASK } from "../lib/json-pointer.ts";
import type { Location } from "../model/finding.ts";
import type { Span } from "./positions.ts";

// Judged by the text, not the parsed kind, so that it holds for broken and misspelt documents too.
const SECRET_DOCUMENT =
  /kind["']?\s*:\s*["']?secret|stringData|user_?Data|pullSecret|suppliedKey|client-key-data|password["']?\s*:/i;
const SECRET_LINE = /(?:passw(?:or)?d|token|secret|credentials?|[a-z_-]key)["']?\s*[:=]\s*\S|:\/\/[^/\s]*@/i;
const KEY = /^[\s-]*["']?[\w./-]{1,63}["']?:(?=\s|$)/;

export function mayHoldSecrets(text: string): boolean {
  return SECRET_DOCUMENT.test(text);
}

/** How much of a line may be shown. */
export type Exposure = "line" | "key" | "nothing";
export type Locator = (span: Span, exposure: Exposure) => Location;

export function createLocator(file: string, text: string): Locator {
  const lineStarts = lazy(() => [0, ...Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)]);
  return ({ start, end }, exposure) => {
    const starts = lineStarts();
    const index = lastAtMost(starts, Math.min(start, text.trimEnd().length));
    const lineStart = starts[index] ?? 0;
    const line = text.slice(lineStart, starts[index + 1]).trimEnd();
    const column = Math.min(start - lineStart, line.length);
    const excerpt = excerptOf(line, { start: column, end: end - lineStart }, exposure);
    return { file, line: index + 1, column: column + 1, ...(excerpt && { excerpt }) };
  };
}

function excerptOf(line: string, { start, end }: Span, exposure: Exposure): Location["excerpt"] {
  if (exposure === "nothing") return undefined;
  if (exposure === "line" && !SECRET_LINE.test(line)) {
    return { text: line, start, length: Math.min(end, line.length) - start };
  }
  const key = KEY.exec(line)?.[0];
  if (key === undefined) return undefined;
  const text = key === line ? key : `${key} ${MASK}`;
  if (start < key.length) return { text, start, length: key.length - 1 - start };
  return { text, start: key.length + 1, length: MASK.length };
}

function lastAtMost(sorted: readonly number[], value: number): number {
  let [low, high] = [0, sorted.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if ((sorted[middle] ?? 0) <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}
