// Checks the header of hardware.csv, and notices a list of servers that is not read as one.

import { posix } from "node:path";
import { repeats } from "../../../lib/collections.ts";
import { findHeader, readRows } from "../../../lib/csv-table.ts";
import { isMisspeltName } from "../../../lib/spelling.ts";
import { quote } from "../../../lib/text.ts";
import { type Finding, finding, type Location } from "../../../model/finding.ts";
import { COLUMNS, type Column, REQUIRED_COLUMNS } from "./columns.ts";
import { columnMeant, columnNames, looseColumnName } from "./headings.ts";
import { CSV } from "./rules.ts";

/** A sheet with a MAC address and so many of our columns, under any heading, lists servers. */
const TELLING_HEADINGS = 4;

/** `names` are the header's cells as column names. `at` locates the one with a given index. */
export function headerFindings(names: readonly string[], at: (index: number) => Location): Finding[] {
  const known = (name: string) => COLUMNS.some((column) => column === name);
  const strays = names.filter((name) => name !== "" && !known(name));
  const missing = COLUMNS.filter((column) => !names.includes(column)).flatMap((column) => {
    const slip = strays.find((name) => mayMean(name, column));
    const where = { at: at(slip ? names.indexOf(slip) : 0), fix: slip && `Rename ${quote(slip)} to ${column}.` };
    if (REQUIRED_COLUMNS.some((each) => each === column)) {
      return finding(CSV.header, { ...where, message: `the header has no column ${column}` });
    }
    return slip ? finding(CSV.doubtful, { ...where, message: `column ${quote(slip)} is ignored` }) : [];
  });
  const repeated = [...repeats(names.entries(), ([, name]) => (known(name) ? name : undefined))].map(
    ([[index, name]]) =>
      finding(CSV.doubtful, {
        at: at(index),
        message: `column ${name} is repeated, and the last one wins`,
        fix: "Remove one.",
      }),
  );
  return [...missing, ...repeated];
}

function mayMean(name: string, column: Column): boolean {
  const meant = columnMeant(name);
  if (meant) return meant === column;
  // A sheet may leave out whose login it is.
  const isBareLogin = column.startsWith("bmc_") && /^(?:username|password)$/.test(name) && column.endsWith(name);
  return isBareLogin || new RegExp(`^${column}[^a-z]`).test(name) || isMisspeltName(name, column.replaceAll("_", ""));
}

/** Such a sheet is not applied on a guess: every server that is applied may be picked and wiped. */
export function unreadSheetFinding(file: string, lines: readonly string[]): Finding | undefined {
  const header = findHeader(lines, COLUMNS, looseColumnName);
  if (!header || header.score < TELLING_HEADINGS) return undefined;
  const [top, ...rows] = readRows(lines, header);
  const headings = top?.cells ?? [];
  if (!top || !headings.some((heading) => columnMeant(heading) === "mac")) return undefined;
  const passwords = headings.findIndex((heading) => looseColumnName(heading).includes("password"));
  const hasPasswords = rows.some(({ cells }) => cells?.[passwords]?.trim());
  const names = columnNames(headings);
  const missing = REQUIRED_COLUMNS.filter((column) => !names.includes(column));
  const additions = missing.length > 0 ? `, and add ${missing.join(", ")} to its header` : "";
  return finding(CSV.unread, {
    at: { file, line: top.line, column: 1 },
    message: `the sheet seems to list servers, but is not read${hasPasswords ? ", and it has passwords in clear text" : ""}`,
    fix: `To have its servers applied, name it hardware-${posix.basename(file)}${additions}. Otherwise exclude or remove it.`,
  });
}
