// The rules that reading a hardware.csv can break.

import type { RuleInfo } from "../../../model/finding.ts";

export const CSV = {
  syntax: {
    id: "syntax/csv",
    severity: "error",
    reason: "A row that cannot be read would look like a server that was removed.",
    fix: 'Put a cell that holds the separator or a quote in double quotes, and write each " in it twice.',
    mandatory: true,
    hidesObjects: true,
  },
  header: {
    id: "tinkerbell/csv-header",
    severity: "error",
    reason: "hardware.csv needs the columns hostname, mac, ip_address, netmask, gateway, nameservers, labels and disk.",
    fix: "Add the column to the header and to every row.",
    mandatory: true,
    hidesObjects: true,
  },
  cell: {
    id: "tinkerbell/csv-cell",
    severity: "error",
    reason: "A wrong value would surface only while the server is being installed.",
    fix: "Correct the cell.",
    mandatory: true,
    hidesObjects: true,
  },
  doubtful: {
    id: "tinkerbell/csv-doubtful",
    severity: "warning",
    reason: "The file can be read, but probably not as it was meant.",
    fix: "Check the cell.",
    hidesObjects: true,
  },
  dialect: {
    id: "tinkerbell/csv-dialect",
    severity: "warning",
    reason: "fleetwright reads the file as a spreadsheet saves it, but eksctl anywhere does not.",
    fix: "If eksctl anywhere must read this file too, save it as plain comma-separated text.",
    hidesObjects: true,
  },
  unread: {
    id: "tinkerbell/csv-unread",
    severity: "warning",
    reason: "A sheet with its own headers is read only under a name that starts with hardware.",
    fix: "Rename the file, or exclude it.",
  },
} satisfies Record<string, RuleInfo>;
