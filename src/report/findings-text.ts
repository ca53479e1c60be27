// Formats findings for the terminal.

import { groupBy } from "../lib/collections.ts";
import { count, someOf } from "../lib/text.ts";
import { type Finding, isError, type Location } from "../model/finding.ts";
import type { Counts } from "./findings-json.ts";
import type { Paint, Style } from "./terminal.ts";

const EXCERPT_WIDTH = 100;
const GUTTER_WIDTH = 9;
const MOST_PER_FILE = 50;
const MOST_KINDS = 8;

/** Lists the findings grouped by file, each with its source line and its fix. Kinds without a schema share one line. */
export function findingLines(findings: readonly Finding[], paint: Paint): string[] {
  const ownLines = findings.filter((found) => !sharesLine(found));
  const byFile = groupBy(ownLines, ({ file }) => file);
  return [
    ...[...byFile].flatMap(([file, findingsOfFile]) => linesOfFile(file, findingsOfFile, paint)),
    ...uncheckedKindLines(findings.filter(sharesLine), paint),
  ];
}

/** Someone who has made a missing schema an error needs to see where it is. */
function sharesLine(found: Finding): boolean {
  return found.uncheckedKind !== undefined && !isError(found);
}

function uncheckedKindLines(findings: readonly Finding[], paint: Paint): string[] {
  const [first] = findings;
  if (!first) return [];
  const kinds = [...new Set(findings.flatMap(({ uncheckedKind }) => uncheckedKind ?? []))].sort();
  const message =
    `no schema for ${someOf(kinds, MOST_KINDS)}, so ${kinds.length > 1 ? "their" : "its"} fields are not checked; ` +
    "`fleetwright schemas pull` gets the cluster's schemas";
  return [`${paint("yellow", first.severity)}  ${paint(undefined, message)}  ${paint("dim", first.rule)}`, ""];
}

function linesOfFile(file: string, findings: readonly Finding[], paint: Paint): string[] {
  const shown = findingsToShow(findings);
  const lines = [paint("bold", file), ...shown.flatMap((found) => linesOfFinding(found, paint))];
  const omitted = findings.length - shown.length;
  if (omitted > 0) lines.push(`  and ${omitted} more; --format json lists all`, "");
  return lines;
}

/** If a file has too many findings to show them all, its errors are preferred to its warnings. */
function findingsToShow(findings: readonly Finding[]): readonly Finding[] {
  if (findings.length <= MOST_PER_FILE) return findings;
  const warnings = findings.filter((found) => !isError(found));
  return [...findings.filter(isError), ...warnings].slice(0, MOST_PER_FILE);
}

function linesOfFinding(found: Finding, paint: Paint): string[] {
  const colour = isError(found) ? "red" : "yellow";
  const place = paint("dim", `${found.line}:${found.column}`);
  const rule = found.isNew === false ? `${found.rule} (in the base too)` : found.rule;
  return [
    `  ${place}  ${paint(colour, found.severity)}  ${paint(undefined, found.message)}  ${paint("dim", rule)}`,
    ...excerptLines(found, colour, paint),
    ...found.related.map(({ file, line }) => `      ${paint("dim", "see")} ${paint(undefined, `${file}:${line}`)}`),
    `      ${paint("cyan", "fix")} ${paint(undefined, found.fix)}`,
    "",
  ];
}

/** Returns the source line, and a line of carets under the part that is wrong. A long line is cut around that part. */
function excerptLines({ line, excerpt }: Location, colour: Style, paint: Paint): string[] {
  if (!excerpt?.text) return [];
  const cutFrom = excerpt.text.length > EXCERPT_WIDTH ? Math.max(0, excerpt.start - EXCERPT_WIDTH / 2) : 0;
  const shown = excerpt.text.slice(cutFrom, cutFrom + EXCERPT_WIDTH);
  const caretOffset = excerpt.start - cutFrom;
  const caretCount = Math.max(1, Math.min(excerpt.length, shown.length - caretOffset));
  const gutter = (label: string) => paint("dim", `${label.padStart(GUTTER_WIDTH)} | `);
  return [
    gutter(String(line)) + paint(undefined, shown),
    gutter("") + " ".repeat(caretOffset) + paint(colour, "^".repeat(caretCount)),
  ];
}

/** Returns a line such as "2 errors, 1 warning in 30 objects from 12 files." */
export function summaryLine(findings: readonly Finding[], { files, documents, skipped }: Counts, paint: Paint): string {
  const errors = findings.filter(isError).length;
  const warnings = findings.length - errors;
  const alsoInBase = findings.filter(({ isNew }) => isNew === false).length;

  let line = errors > 0 ? paint("red", count(errors, "error")) : paint("green", "No errors");
  if (warnings > 0) line += `, ${paint("yellow", count(warnings, "warning"))}`;
  line += ` in ${count(documents, "object")} from ${count(files, "file")}`;
  if (skipped > 0) line += `; ${count(skipped, "file")} excluded or outside every target`;
  line += ".";
  if (alsoInBase > 0) line += ` ${findings.length - alsoInBase} new, ${alsoInBase} in the base too.`;
  return line;
}

/** One line, if there are entry points and none is followed. */
export function followHint(unfollowed = 0): string[] {
  if (unfollowed === 0) return [];
  return [
    `${count(unfollowed, "entry point")} of Flux or Argo CD ${unfollowed === 1 ? "is" : "are"} not followed. Add --follow to read what those tools apply.`,
  ];
}
