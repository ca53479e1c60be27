// Checks the cells of one row of hardware.csv.

import { isFormattedNumber, isFormulaError } from "../../../lib/csv-table.ts";
import { canonicalMac, isAddress, prefixLength } from "../../../lib/ip.ts";
import { checkDnsSubdomain, checkLabelKey, checkLabelValue } from "../../../lib/kube/names.ts";
import type { Cells, Column } from "./columns.ts";

export interface CellFault {
  column: Column;
  /** Follows the column's name and value. */
  fault: string;
  fix?: string;
}

type Check = (cell: string) => string | undefined;

function address(cell: string): string | undefined {
  return isAddress(cell) ? undefined : "is not an IP address (one without a name, port, prefix or leading zeros)";
}

function optional(check: Check): Check {
  return (cell) => (cell === "" ? undefined : check(cell));
}

function required(check: Check): Check {
  return (cell) => (cell === "" ? "is empty" : check(cell));
}

export function splitLabels(cell: string): string[][] {
  return cell === "" ? [] : cell.split("|").map((pair) => pair.split("=").map((part) => part.trim()));
}

/** People also put commas, semicolons, spaces and line breaks between addresses. */
export function splitNameservers(cell: string): string[] {
  const entries = cell.split(/\s*[|,;]\s*|\s+/);
  return entries.every(isAddress) ? entries : cell.split("|");
}

function labels(cell: string): string | undefined {
  const faults = splitLabels(cell).map(([key = "", value, ...rest]) => {
    if (value === undefined || rest.length > 0)
      return "must be key=value pairs with | between them, and none at the end";
    const [keyFault, valueFault] = [checkLabelKey(key), checkLabelValue(value)];
    return keyFault ? `has a key that ${keyFault}` : valueFault && `has a value that ${valueFault}`;
  });
  return faults.find(Boolean);
}

const CHECKS: Partial<Record<Column, Check>> = {
  hostname: required((cell) =>
    cell.startsWith("#") ? "looks commented out, but a row can only be kept or removed" : checkDnsSubdomain(cell),
  ),
  mac: required((cell) => (canonicalMac(cell) ? undefined : "is not a MAC address such as 02:00:00:aa:bb:cc")),
  ip_address: required(address),
  gateway: required(address),
  netmask: required((cell) => (prefixLength(cell) ? undefined : "is not a dotted netmask such as 255.255.255.0")),
  nameservers: required((cell) => (cell.split("|").includes("") ? "has an empty entry" : undefined)),
  labels,
  disk: required((cell) =>
    /^(?:\/dev\/[\w-]+)+$/.test(cell)
      ? undefined
      : "is not a device right under /dev (Hardware YAML may use /dev/disk/by-id)",
  ),
  bmc_ip: optional(address),
  bmc_secret: optional(checkDnsSubdomain),
  out_of_service: (cell) =>
    /^(?:no?|false|0|-|n\/a)$/i.test(cell)
      ? "would take the server out of service. Give a reason, or leave the cell empty"
      : undefined,
  vlan_id: optional((cell) =>
    /^\d+(?:\.0{1,2})?$/.test(cell) && Number(cell) >= 1 && Number(cell) <= 4094
      ? undefined
      : "is not a whole number from 1 to 4094",
  ),
};

export function cellFaults(cells: Cells): CellFault[] {
  const faults = (Object.entries(CHECKS) as [Column, Check][]).flatMap(([column, check]) => {
    const fault = isFormulaError(cells[column]) ? "is the error of a spreadsheet's formula" : check(cells[column]);
    return fault ? [{ column, fault }] : [];
  });
  return [...faults, ...bmcFaults(cells)];
}

function bmcFaults(cells: Cells): CellFault[] {
  const fix = "Give bmc_ip with either bmc_username and bmc_password, or bmc_secret; or leave them all empty.";
  if (cells.bmc_secret && (cells.bmc_username || cells.bmc_password)) {
    return [{ column: "bmc_secret", fault: "cannot stand beside bmc_username or bmc_password", fix }];
  }
  const together: Column[] = cells.bmc_secret ? ["bmc_ip", "bmc_secret"] : ["bmc_ip", "bmc_username", "bmc_password"];
  const empty = together.filter((column) => cells[column] === "");
  if (empty.length === together.length) return [];
  return empty.map((column) => ({ column, fault: "is empty, but the row has other BMC cells", fix }));
}

/** What is legal, but probably a slip. */
export function cellDoubts(cells: Cells): CellFault[] {
  const doubts: CellFault[] = [];
  if (!splitNameservers(cells.nameservers).every(isAddress)) {
    const fix = "List addresses with | between them, and no spaces.";
    doubts.push({ column: "nameservers", fault: "has an entry that is not an IP address", fix });
  }
  if (cells.bmc_password !== cells.bmc_password.trim()) {
    doubts.push({ column: "bmc_password", fault: "starts or ends with a space, and is taken as written" });
  }
  if (isFormulaError(cells.bmc_password) || isFormattedNumber(cells.bmc_password)) {
    const fix = "Format the column as text, and enter the password again.";
    doubts.push({
      column: "bmc_password",
      fault: "looks as if a spreadsheet has taken it for a number or a formula",
      fix,
    });
  }
  return doubts;
}
