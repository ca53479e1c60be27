// Reads the rows of a set from a CSV file, and reports the rows and cells that cannot be used.

import { repeats } from "../../lib/collections.ts";
import {
  CONFLICT_MARKER,
  type Row as CsvRow,
  cellStart,
  columnName,
  isFormattedNumber,
  isFormulaError,
  LINE_BREAK,
} from "../../lib/csv-table.ts";
import { count, quote } from "../../lib/text.ts";
import type { TextFile } from "../../model/document.ts";
import { type Finding, finding, type Location, startOf } from "../../model/finding.ts";
import { fillCsvCell } from "./cell-edits.ts";
import { parseTable, type Table } from "./parse-table.ts";
import { MOST_ROWS, nameVariableAmong, type Row, type Rows, tooManyRows, type Value } from "./rows.ts";
import { SET } from "./rules.ts";

/** Room for titles, and for cells that have several lines. */
const MOST_LINES = 10 * MOST_ROWS;

/** `variables` are those of the template. A heading names one in any letter case, and with spaces for underscores. */
export function tableRows(file: TextFile, variables: readonly string[]): Rows {
  if (file.undecodable) return refused([file.undecodable]);
  const lines = file.text.split(LINE_BREAK);
  if (lines.length > MOST_LINES) return tooManyRows(startOf(file.path));
  const table = parseTable(file.path, lines, variables);
  if (!table) {
    const message =
      file.text.trim() === ""
        ? "the table is empty"
        : "the table has no header line that names a variable of the template";
    const fix = `Start it with a header such as ${variables.slice(0, 3).join(",")}`;
    return refused([finding(SET.table, { at: startOf(file.path), message, fix })]);
  }
  const { header, names } = table;
  if (!header.cells) return refused([unreadableRow(table, header)]);
  const isHeader = (cells: readonly string[]) =>
    cells.length === names.length && cells.every((cell, index) => columnName(cell) === columnName(names[index] ?? ""));
  const filled = table.records.filter(({ cells }) => !cells || (cells.some((cell) => cell.trim()) && !isHeader(cells)));
  if (filled.length > MOST_ROWS) return tooManyRows(startOf(file.path));

  const fits = ({ cells, line }: CsvRow) =>
    cells?.length === names.length && !CONFLICT_MARKER.test(lines[line - 1] ?? "");
  const repeated = [...repeats(names.entries(), ([, name]) => name || undefined)].map(([[index, name]]) =>
    finding(SET.table, {
      at: placeOf(table, header, index),
      message: `the column ${quote(name)} is repeated`,
      fix: "Remove one.",
    }),
  );
  // A spreadsheet may save empty columns at the end.
  const isInUse = (index: number) => names[index] !== "" || filled.some(({ cells }) => cells?.[index]?.trim());
  return {
    rows: filled.filter(fits).map((record) => rowOf(table, record, variables)),
    columns: new Map(
      names.flatMap((name, index) => (isInUse(index) ? [[name, () => placeOf(table, header, index)]] : [])),
    ),
    findings: [
      ...repeated,
      ...filled.filter(fits).flatMap((record) => cellFindings(table, record, variables)),
      ...filled.filter((record) => !fits(record)).map((record) => unreadableRow(table, record)),
    ],
  };
}

function refused(findings: readonly Finding[]): Rows {
  return { rows: [], columns: new Map(), findings };
}

function placeOf(table: Table, { line }: CsvRow, index: number): Location {
  return { file: table.file, line, column: cellStart(table, line, index) };
}

function rowOf(table: Table, record: CsvRow, variables: readonly string[]): Row {
  const cells = new Map<string, Value>();
  for (const [index, name] of table.names.entries()) {
    cells.set(name, { text: record.cells?.[index]?.trim() ?? "", at: () => placeOf(table, record, index) });
  }
  return {
    nameVariable: nameVariableAmong(table.names.filter((name) => variables.includes(name))),
    cells,
    fillCell: (variable, text) => fillCsvCell({ file: table.file, line: record.line }, variables, variable, text),
  };
}

/** Finds what a spreadsheet has made of a cell. The value is not shown, as it may be a secret. */
function cellFindings(table: Table, record: CsvRow, variables: readonly string[]): Finding[] {
  return table.names.flatMap((name, index) => {
    if (!variables.includes(name)) return [];
    const text = record.cells?.[index]?.trim() ?? "";
    const at = () => placeOf(table, record, index);
    if (isFormulaError(text)) {
      const message = `${name} holds the error of a spreadsheet's formula`;
      return finding(SET.table, { at: at(), message, fix: "Correct the formula, and save the table again." });
    }
    const message = `${name} looks like a number that a spreadsheet has formatted, and is taken as written`;
    return isFormattedNumber(text) ? finding(SET.formattedNumber, { at: at(), message }) : [];
  });
}

/** It shows no excerpt: without its columns, nobody can tell which part of the line is a secret. */
function unreadableRow({ file, names, lines }: Table, { line, cells }: CsvRow): Finding {
  const at = { file, line, column: 1 };
  if (CONFLICT_MARKER.test(lines[line - 1] ?? "")) {
    return finding(SET.table, {
      at,
      message: "unresolved git merge conflict",
      fix: "Keep one side, and remove this line.",
    });
  }
  if (!cells) return finding(SET.table, { at, message: "the row has a broken quote" });
  const message = `the row has ${count(cells.length, "cell")}, but the header has ${count(names.length, "column")}`;
  const fix = cells.length < names.length ? "Write every cell, even an empty one, or remove the line." : undefined;
  return finding(SET.table, { at, message, fix });
}
