// Reads one server's row, and decides which of its cells a finding may show.

import { cellStart } from "../../../lib/csv-table.ts";
import { isAddress } from "../../../lib/ip.ts";
import { MASK } from "../../../lib/json-pointer.ts";
import { quote } from "../../../lib/text.ts";
import type { Document } from "../../../model/document.ts";
import { type Finding, finding, type Location, type RuleInfo } from "../../../model/finding.ts";
import { type CellFault, cellDoubts, cellFaults } from "./cells.ts";
import { type Cells, COLUMNS, type Column } from "./columns.ts";
import { columnOf, objectsOf } from "./objects.ts";
import { CSV } from "./rules.ts";

/** A hardware.csv whose header has been understood. */
export interface Sheet {
  file: string;
  lines: readonly string[];
  delimiter: string;
  /** The header's cells as column names. */
  names: readonly string[];
}

export interface Server {
  cells: Cells;
  documents: Document[];
  findings: Finding[];
  at(column: Column): Location;
}

/** Reads one row that has as many cells as the header. */
export function readServer(sheet: Sheet, line: number, row: readonly string[]): Server {
  const indexOf = (column: Column) => sheet.names.lastIndexOf(column);
  const cells = Object.fromEntries(
    COLUMNS.map((column) => {
      const cell = row[indexOf(column)] ?? "";
      return [column, column === "bmc_password" && cell.trim() !== "" ? cell : cell.trim()];
    }),
  ) as Cells;
  const faults = cellFaults(cells);
  const mayShow = (column: Column) =>
    isHostName(sheet, column, cells) || isSafeToShow(column, cells[column], faults.length);

  function at(column: Column): Location {
    const shown = column === "hostname" ? [column] : (["hostname", column] as const);
    const parts = shown.map((each) => (mayShow(each) ? cells[each] : MASK));
    const text = parts.join(`${sheet.delimiter}…${sheet.delimiter}`);
    const length = parts.at(-1)?.length ?? 0;
    const excerpt = { text, start: text.length - length, length };
    return { file: sheet.file, line, column: cellStart(sheet, line, Math.max(0, indexOf(column))), excerpt };
  }

  const report =
    (rule: RuleInfo) =>
    ({ column, fault, fix }: CellFault) => {
      const value = cells[column] && mayShow(column) ? ` ${quote(cells[column])}` : "";
      return finding(rule, { at: at(column), message: `${column}${value} ${fault}`, fix });
    };
  if (faults.length > 0) return { cells, documents: [], findings: faults.map(report(CSV.cell)), at };
  const locate: Document["locate"] = (path) => at(columnOf(path));
  const documents = objectsOf(cells).map((value) => ({
    file: sheet.file,
    value,
    sensitive: value.kind === "Secret",
    locate,
  }));
  return { cells, documents, findings: cellDoubts(cells).map(report(CSV.doubtful)), at };
}

/** A host's name is what people look for in a finding, so it is shown however much else is wrong with the row. */
function isHostName({ names }: Sheet, column: Column, cells: Cells): boolean {
  // Cells that shift bring the password only into a column beside its own.
  const password = names.lastIndexOf("bmc_password");
  if (password >= 0 && Math.abs(names.lastIndexOf(column) - password) <= 1) return false;
  if (column === "hostname") return LIKE_A_HOSTNAME.test(cells.hostname);
  const isSwapped = isAddress(cells.bmc_password);
  return column === "bmc_ip" && !isSwapped && /^[a-z\d-]+(?:\.[a-z\d-]+){2,}$/.test(cells.bmc_ip);
}

/** Cells that are swapped or shifted put the password in another column, and make two cells wrong or a BMC cell odd. */
function isSafeToShow(column: Column, cell: string, faultsInRow: number): boolean {
  if (column === "bmc_password" || column === "bmc_username") return false;
  const looksLikeAddress = /^[\da-f]{1,4}(?:[.:-][\da-f]{0,4}){2,}(?:\/\d+)?$/i.test(cell);
  if (looksLikeAddress || cell === "") return true;
  if (column === "bmc_ip" || faultsInRow > 1) return false;
  return faultsInRow === 0 || (PLAUSIBLE[column]?.test(cell) ?? false);
}

const LIKE_A_HOSTNAME = /^#?[\w. -]+$/;

const PLAUSIBLE: Partial<Record<Column, RegExp>> = {
  hostname: LIKE_A_HOSTNAME,
  netmask: /^\/?\d{1,2}$/,
  nameservers: /^[\d.|,; ]+$/,
  labels: /=/,
  disk: /^\/|^(?:sd|vd|nvme)\w+$/,
  out_of_service: /^.{1,5}$/,
  vlan_id: /^-?[\d.,]{1,6}$/,
};
