// Shows a finding once, if it is the same for several rows of a set, or for the add-ons of several clusters.

import { groupBy } from "../lib/collections.ts";
import { someOf } from "../lib/text.ts";
import { type Finding, type Location, type RowLabel, rowPhrase, withEntryPoint } from "../model/finding.ts";

type OfRow = Finding & { row: RowLabel };

/** A finding on a change stays as it is, because each has a waiver of its own. */
export function withRowsJoined(findings: readonly Finding[]): readonly Finding[] {
  const ofRows = findings.filter((found): found is OfRow => found.row !== undefined && !found.subjects);
  if (ofRows.length < 2) return findings;
  const alike = groupBy(ofRows, (found) => keyOf(found, found.row.template ?? found));
  const taken = new Set<Finding>(ofRows);
  return [...findings.filter((found) => !taken.has(found)), ...[...alike.values()].flatMap(joined)];
}

function keyOf({ rule, message, row }: OfRow, { file, line, column }: Location): string {
  const withoutName = withoutRow(message, row).replace(wordFor(row.name), "");
  return [rule, row.group, file, line, column, withoutName].join("\0");
}

/** Matches a name that is no part of a word. A single letter before a space is more likely the article. */
function wordFor(name: string): RegExp {
  const literal = name.replace(/[^\w-]/g, "\\$&");
  return new RegExp(`(?<![a-z\\d])${literal}(?![a-z\\d${name.length === 1 ? " " : ""}])`, "g");
}

function withoutRow(message: string, row: RowLabel): string {
  return message.replace(withEntryPoint("", rowPhrase(row)), "");
}

function joined(alike: readonly [OfRow, ...OfRow[]]): readonly Finding[] {
  const [{ row, ...first }] = alike;
  const names = [...new Set(alike.map((found) => found.row.name))];
  const isInAll = names.length === row.size;
  if (names.length === 1 || (row.template && !isInAll)) return alike;
  const rows = isInAll ? `every ${row.noun}` : `${row.noun}s ${someOf(names)}`;
  const message = withEntryPoint(withoutRow(first.message, row), `${rows} of ${row.group}`);
  const { excerpt: _, ...elsewhere } = first;
  return [{ ...(row.template ? { ...elsewhere, ...row.template } : first), message }];
}
