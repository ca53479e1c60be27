// Splits a set's CSV file into its header and its records, and matches each column with a variable.

import { type Row as CsvRow, columnName, findHeader, readRows } from "../../lib/csv-table.ts";

export interface Table {
  file: string;
  lines: readonly string[];
  delimiter: string;
  header: CsvRow;
  /** The variable of each column. */
  names: readonly string[];
  records: readonly CsvRow[];
}

/** Undefined if no line near the top names one of the variables. */
export function parseTable(file: string, lines: readonly string[], variables: readonly string[]): Table | undefined {
  const found = findHeader(lines, variables.map(columnName));
  const [header, ...records] = found?.score ? readRows(lines, found) : [];
  if (!found || !header) return undefined;
  const variableOf = (heading: string) =>
    variables.find((name) => name === heading) ??
    variables.find((name) => columnName(name) === columnName(heading)) ??
    heading;
  const names = (header.cells ?? []).map((cell) => variableOf(cell.trim()));
  return { file, lines, delimiter: found.delimiter, header, names, records };
}
