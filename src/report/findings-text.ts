import { groupBy } from "../lib/collections.ts";
import { count } from "../lib/text.ts";
import { type Finding, isError, type Location } from "../model/finding.ts";
import type { Counts } from "./findings-json.ts";
import type { Paint } from "./terminal.ts";

const EXCERPT_WIDTH = 100;
const MOST_PER_FILE = 50;

/** Grouped by file, each with its line and its fix. */
export function findingLines(findings: readonly Finding[], paint: Paint): string[] {
  return [...groupBy(findings, ({ file }) => file)].flatMap(([file, all]) => {
    // If some must be left out, the errors stay.
    const shown =
      all.length > MOST_PER_FILE
        ? all.toSorted((a, b) => Number(isError(b)) - Number(isError(a))).slice(0, MOST_PER_FILE)
        : all;
    const more =
      all.length > shown.length ? [`  and ${all.length - shown.length} more; --format json lists all`, ""] : [];
    return [paint("bold", file), ...shown.flatMap((found) => oneFinding(found, paint)), ...more];
  });
}

function oneFinding(found: Finding, paint: Paint): string[] {
  const colour = isError(found) ? "red" : "yellow";
  const place = paint("dim", `${found.line}:${found.column}`);
  return [
    `  ${place}  ${paint(colour, found.severity)}  ${paint(undefined, found.message)}  ${paint("dim", found.rule + (found.isNew === false ? " (in the base too)" : ""))}`,
    ...excerptLines(found, (text) => paint(colour, text), paint),
    ...found.related.map(({ file, line }) => `      ${paint("dim", "see")} ${paint(undefined, `${file}:${line}`)}`),
    `      ${paint("cyan", "fix")} ${paint(undefined, found.fix)}`,
    "",
  ];
}

function excerptLines({ line, excerpt }: Location, mark: (text: string) => string, paint: Paint): string[] {
  if (!excerpt?.text) return [];
  const from = excerpt.text.length > EXCERPT_WIDTH ? Math.max(0, excerpt.start - EXCERPT_WIDTH / 2) : 0;
  const text = excerpt.text.slice(from, from + EXCERPT_WIDTH);
  const start = excerpt.start - from;
  const carets = "^".repeat(Math.max(1, Math.min(excerpt.length, text.length - start)));
  const gutter = (label: string) => paint("dim", `${label.padStart(9)} | `);
  return [gutter(String(line)) + paint(undefined, text), gutter("") + " ".repeat(start) + mark(carets)];
}

export function summaryLine(findings: readonly Finding[], { files, documents, skipped }: Counts, paint: Paint): string {
  const errors = findings.filter(isError).length;
  const warnings = findings.length - errors;
  const verdict = [
    errors > 0 ? paint("red", count(errors, "error")) : paint("green", "No errors"),
    ...(warnings > 0 ? [paint("yellow", count(warnings, "warning"))] : []),
  ];
  const aside = skipped > 0 ? `; ${count(skipped, "file")} excluded or outside every target` : "";
  const old = findings.filter(({ isNew }) => isNew === false).length;
  const age = old > 0 ? ` ${findings.length - old} new, ${old} in the base too.` : "";
  return `${verdict.join(", ")} in ${count(documents, "object")} from ${count(files, "file")}${aside}.${age}`;
}
