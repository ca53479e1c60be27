// Reads hardware.csv into the objects of its servers.

import { posix } from "node:path";
import { repeats } from "../../../lib/collections.ts";
import {
  CONFLICT_MARKER,
  cellStart,
  columnName,
  DELIMITERS,
  findHeader,
  LINE_BREAK,
  type Row,
  readRows,
} from "../../../lib/csv-table.ts";
import { canonicalAddress, canonicalMac } from "../../../lib/ip.ts";
import { count, quote } from "../../../lib/text.ts";
import { type FileContents, type FileFormat, failedContents, type TextFile } from "../../../model/document.ts";
import { type Finding, finding, isError, startOf } from "../../../model/finding.ts";
import { splitNameservers } from "./cells.ts";
import { COLUMNS, REQUIRED_COLUMNS } from "./columns.ts";
import { headerFindings, unreadSheetFinding } from "./header.ts";
import { columnNames, looseColumnName } from "./headings.ts";
import { CSV } from "./rules.ts";
import { readServer, type Server, type Sheet } from "./sheet.ts";

/** So many required names make a header ours, whatever the file is called. A damaged one is then still reported. */
const TELLING_COLUMNS = 5;

export const hardwareCsv: FileFormat = { extensions: [".csv"], read };

function read(file: TextFile): FileContents | undefined {
  const lines = file.text.split(LINE_BREAK);
  const literal = findHeader(lines, REQUIRED_COLUMNS);
  if (!/^hardware/i.test(posix.basename(file.path)) && (literal?.score ?? 0) < TELLING_COLUMNS) {
    const unread = unreadSheetFinding(file.path, lines);
    return unread && { documents: [], findings: [unread] };
  }
  const isPlain = literal?.score === REQUIRED_COLUMNS.length;
  const header = isPlain ? literal : findHeader(lines, REQUIRED_COLUMNS, looseColumnName);
  if (file.undecodable) return failedContents([file.undecodable]);
  const [top, ...rows] = header?.score ? readRows(lines, header) : [];
  if (!header || !top) {
    const message = header ? "the file has no header line" : "the file is empty";
    const fix = `Start it with the header ${REQUIRED_COLUMNS.join(",")}`;
    return failedContents([finding(CSV.header, { at: startOf(file.path), message, fix })]);
  }
  const sheet: Sheet = { file: file.path, lines, delimiter: header.delimiter, names: columnNames(top.cells ?? []) };
  const inHeader = (index: number) => ({ file: file.path, line: top.line, column: cellStart(sheet, top.line, index) });
  const early = top.cells ? headerFindings(sheet.names, inHeader) : [unreadableRow(sheet, top)];
  if (early.some(isError)) return failedContents(early);

  const filled = rows.filter(({ cells }) => !cells || (cells.some((cell) => cell.trim()) && !isHeader(sheet, cells)));
  const fits = (row: Row) => row.cells?.length === sheet.names.length;
  const servers = filled.filter(fits).map(({ line, cells = [] }) => readServer(sheet, line, cells));
  const findings = [
    ...early,
    ...dialectFindings(file, sheet, [top, ...rows], servers),
    ...filled.filter((row) => !fits(row)).map((row) => unreadableRow(sheet, row)),
    ...servers.flatMap((server) => server.findings),
  ];
  const { unique, duplicates } = withoutDuplicates(servers.filter((server) => server.documents.length > 0));
  return { documents: unique.flatMap((server) => server.documents), findings: [...findings, ...duplicates] };
}

function isHeader({ names }: Sheet, cells: readonly string[]): boolean {
  return cells.length === names.length && columnNames(cells).every((name, index) => name === names[index]);
}

/** No excerpt: without its columns, nobody can tell which part of the line is the password. */
function unreadableRow({ file, names, lines }: Sheet, { line, cells }: Row): Finding {
  const at = { file, line, column: 1 };
  if (!cells) return finding(CSV.syntax, { at, message: "the row has a broken quote" });
  if (CONFLICT_MARKER.test(lines[line - 1] ?? "")) {
    return finding(CSV.syntax, {
      at,
      message: "unresolved git merge conflict",
      fix: "Keep one side, and remove this line.",
    });
  }
  const message = `the row has ${count(cells.length, "cell")}, but the header has ${names.length} columns`;
  const fix = cells.length < names.length ? "Write every cell, even an empty one, or remove the line." : undefined;
  return finding(CSV.syntax, { at, message, fix });
}

/** MACs are compared across the whole repository, by a rule. */
function withoutDuplicates(servers: readonly Server[]): { unique: Server[]; duplicates: Finding[] } {
  const repeated = new Set<Server>();
  const duplicates = (["hostname", "ip_address", "bmc_ip"] as const).flatMap((column) =>
    [...repeats(servers, ({ cells }) => canonicalAddress(cells[column]) || undefined)].map(([server, first]) => {
      repeated.add(server);
      const message = `duplicate ${column} ${quote(server.cells[column])}: line ${first.at(column).line} has it too`;
      return finding(CSV.cell, { at: server.at(column), message, related: [first.at(column)] });
    }),
  );
  return { unique: servers.filter((server) => !repeated.has(server)), duplicates };
}

function dialectFindings(file: TextFile, sheet: Sheet, [top, ...rows]: [Row, ...Row[]], servers: Server[]): Finding[] {
  const isOurs = (index: number) => COLUMNS.some((column) => column === sheet.names[index]);
  const isPadded = (cell: string, index: number) =>
    cell !== cell.trim() && isOurs(index) && sheet.names[index] !== "bmc_password";
  const isBare = ({ cells = [] }: Row) => cells.join(",") !== "" && cells.every((cell) => !cell.trim());
  const renamed = (top.cells ?? []).flatMap((cell, index) =>
    columnName(cell) === sheet.names[index] ? [] : `${quote(cell)} is read as ${sheet.names[index]}`,
  );
  const quirks = {
    "a byte-order mark": file.hasByteOrderMark,
    [`${DELIMITERS[sheet.delimiter]} as separators`]: sheet.delimiter !== ",",
    "title or comment lines above the header": sheet.lines.slice(0, top.line - 1).some((line) => line !== ""),
    "headers in another case or with spaces": top.cells?.some(
      (cell, index) => isOurs(index) && cell !== sheet.names[index] && columnName(cell) === sheet.names[index],
    ),
    [`headers of its own (${renamed.join(", ")})`]: renamed.length > 0,
    "nameservers without | between them": servers.some(
      ({ cells: { nameservers } }) => splitNameservers(nameservers).join("|") !== nameservers,
    ),
    "a repeated header row": rows.some(({ cells }) => cells && isHeader(sheet, cells)),
    "empty rows": rows.some(isBare),
    "spaces round cells": rows.some((row) => !isBare(row) && row.cells?.some(isPadded)),
    "MAC addresses with dashes, dots or no separator": servers.some(
      ({ cells: { mac } }) => canonicalMac(mac) && !mac.includes(":"),
    ),
  };
  const found = Object.keys(quirks).filter((quirk) => quirks[quirk]);
  const message = `eksctl anywhere would refuse this file, which has ${found.join("; ")}`;
  return found.length > 0
    ? [finding(CSV.dialect, { at: { file: file.path, line: top.line, column: 1 }, message })]
    : [];
}
