// The edits that give one row a value of its own: in a CSV file, or in the `rows` of the set.

import { cellStart } from "../../lib/csv-table.ts";
import type { Location } from "../../model/finding.ts";
import type { TextEdit } from "../../model/text-edit.ts";
import { parseTable, type Table } from "./parse-table.ts";

/** Matches a key and its value on one line. */
const FIELD = /^[^:]+:\s*(?:"[^"]*"|'[^']*'|[^\s,}#]+)/;

/** Adds a field behind the one whose key is at this place. */
export function addField(at: Location, field: string): TextEdit {
  return {
    at,
    key: JSON.stringify([at.file, at.line, at.column, field]),
    apply(lines) {
      const line = lines[at.line - 1] ?? "";
      const [neighbour] = FIELD.exec(line.slice(at.column - 1)) ?? [];
      if (!neighbour) return false;
      const end = at.column - 1 + neighbour.length;
      const isInBraces = /^\s*[,}]/.test(line.slice(end));
      lines[at.line - 1] = isInBraces
        ? `${line.slice(0, end)}, ${field}${line.slice(end)}`
        : `${line}\n${" ".repeat(at.column - 1)}${field}`;
      return true;
    },
  };
}

/** Matches a key with its colon, and its value if that is written as empty. It captures the former. */
const EMPTY_FIELD = /^([^:]+:)(?:[ \t]*(?:""|''|~|null|Null|NULL))?/;

/** Gives a value to the empty field whose key is at this place. */
export function fillField(at: Location, value: string): TextEdit {
  return {
    at,
    key: JSON.stringify([at.file, at.line, at.column, value]),
    apply(lines) {
      const line = lines[at.line - 1] ?? "";
      const [field, key] = EMPTY_FIELD.exec(line.slice(at.column - 1)) ?? [];
      if (!field) return false;
      lines[at.line - 1] = `${line.slice(0, at.column - 1)}${key} ${value}${line.slice(at.column - 1 + field.length)}`;
      return true;
    },
  };
}

/** It reads the table anew, as an earlier edit may have added the column. */
export function fillCsvCell(
  { file, line: row }: Pick<Location, "file" | "line">,
  variables: readonly string[],
  variable: string,
  text: string,
): TextEdit {
  // Edits run from right to left, so column 0 makes this one the last on its line.
  const at = { file, line: row, column: 0 };
  return {
    at,
    key: JSON.stringify([at.file, at.line, variable, text]),
    apply(lines) {
      const table = parseTable(at.file, lines, variables);
      if (!table) return false;
      const { delimiter, names } = table;
      if (!names.includes(variable)) addColumn(table, lines, variable);
      const index = names.includes(variable) ? names.indexOf(variable) : names.length;
      const line = lines[at.line - 1] ?? "";
      const start = cellStart({ lines, delimiter }, at.line, index) - 1;
      const [empty = ""] = /^ *(?:" *" *)?/.exec(line.slice(start)) ?? [];
      const rest = line.slice(start + empty.length);
      if (start > line.length || (rest !== "" && !rest.startsWith(delimiter))) return false;
      const cell = text.includes(delimiter) || text.includes('"') ? `"${text.replaceAll('"', '""')}"` : text;
      lines[at.line - 1] = line.slice(0, start) + cell + rest;
      return true;
    },
  };
}

function addColumn({ header, records, delimiter, names }: Table, lines: string[], variable: string): void {
  for (const { line, cells = [] } of [header, ...records]) {
    if (cells.length !== names.length || lines[line - 1]?.trim() === "") continue;
    const lastLine = line - 1 + cells.join("").split("\n").length - 1;
    const isHeader = cells.join() === header.cells?.join();
    lines[lastLine] += delimiter + (isHeader ? variable : "");
  }
}
