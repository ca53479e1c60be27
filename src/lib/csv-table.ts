// Reads a table as spreadsheets save it and as people type it, and knows where each cell stands.

import { CsvError, parse } from "csv-parse/sync";

export interface Row {
  line: number;
  /** Undefined if a quote is broken. */
  cells: string[] | undefined;
}

export interface Header {
  /** Counted from 0. */
  lineIndex: number;
  delimiter: string;
  /** How many of the expected columns it names. */
  score: number;
}

export const DELIMITERS: Readonly<Record<string, string>> = { ",": "commas", ";": "semicolons", "\t": "tabs" };

const TITLE_LINES = 50;
const MOST_BROKEN_ROWS = 100;

export const LINE_BREAK = /\r\n?|\n/;
/** Matches the lines that git writes into a file whose merge has failed. */
export const CONFLICT_MARKER = /^(?:<{7}|={7}|>{7})/;

/** `IP Address` is `ip_address`. */
export function columnName(header: string): string {
  return header
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, "_");
}

/** Whether a cell holds what a spreadsheet shows for a formula that has failed. */
export function isFormulaError(cell: string): boolean {
  return /^(?:#(?:DIV\/0!|N\/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!|ERROR!)|Err:5\d\d)$/.test(cell);
}

/** Whether a spreadsheet seems to have formatted a number: with groups of thousands, or rounded to an exponent. */
export function isFormattedNumber(cell: string): boolean {
  return /^-?[1-9]\d{0,2}(?:\.\d{3}|(?:[,'\s]\d{3})+)$|^\d[.,]\d+E\+\d\d$/.test(cell);
}

/** The 1-based column at which a cell starts on its line. */
export function cellStart(
  { lines, delimiter }: { lines: readonly string[]; delimiter: string },
  line: number,
  index: number,
): number {
  const unquoted = (lines[line - 1] ?? "").replace(/"[^"]*"/g, (quoted) => "_".repeat(quoted.length));
  return unquoted.split(delimiter, index).reduce((column, cell) => column + cell.length + 1, 1);
}

/** The line near the top that looks most like the header. Titles and comments may stand above it. */
export function findHeader(
  lines: readonly string[],
  expected: readonly string[],
  nameOf = columnName,
): Header | undefined {
  const candidates = lines.slice(0, TITLE_LINES).flatMap((line, lineIndex) =>
    Object.keys(line.trim() === "" ? {} : DELIMITERS).map((delimiter) => {
      const names = line.split(delimiter).map((name) => nameOf(name.replaceAll('"', "")));
      return { lineIndex, delimiter, score: expected.filter((column) => names.includes(column)).length };
    }),
  );
  const isComment = ({ lineIndex }: Header) => Number(/^\s*#(?![,;\t])/.test(lines[lineIndex] ?? ""));
  const [best] = candidates.sort((a, b) => b.score - a.score || isComment(a) - isComment(b));
  return best && { ...best, lineIndex: startOfRecord(lines, best.lineIndex) };
}

/** A heading that is wrapped in its cell makes the header start on an earlier line. */
function startOfRecord(lines: readonly string[], index: number): number {
  const closesACell = /^(?:[^",;\t]|"")+"(?:[,;\t]|$)/.test(lines[index] ?? "");
  const opening = closesACell
    ? lines.slice(0, index).findLastIndex((line) => /(?:^|[,;\t])"(?:[^"]|"")*$/.test(line))
    : -1;
  return opening < 0 ? index : startOfRecord(lines, opening);
}

/** The header and all rows below it. After a broken quote it goes on at the next line, so that every fault is found. */
export function readRows(lines: readonly string[], { lineIndex, delimiter }: Header): Row[] {
  const rows: Row[] = [];
  let next = lineIndex + 1;
  for (let broken = 0; next <= lines.length && broken < MOST_BROKEN_ROWS; broken++) {
    const skipped = next - 1;
    try {
      parse(withoutSpacesRoundQuotes(lines.slice(skipped).join("\n"), delimiter), {
        delimiter,
        record_delimiter: "\n",
        relax_column_count: true,
        on_record(cells: string[], info) {
          rows.push({ line: next, cells });
          next = skipped + info.lines + 1;
          return null;
        },
      });
      break;
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      rows.push({ line: next++, cells: undefined });
    }
  }
  return rows;
}

/** The parser's own trimming would also trim passwords. */
function withoutSpacesRoundQuotes(text: string, delimiter: string): string {
  return text.replace(new RegExp(`(?<=^|${delimiter}) *("[^"]*(?:""[^"]*)*") *(?=${delimiter}|$)`, "gm"), "$1");
}
