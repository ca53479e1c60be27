// Knows the headings under which people and inventory tools keep the columns of hardware.csv.

import { columnName } from "../../../lib/csv-table.ts";
import { COLUMNS, type Column, REQUIRED_COLUMNS } from "./columns.ts";

/** What vendors call a BMC. */
const BMC = "(?:bmc|ipmi|idrac|drac|ilo|ilom|xcc|imm|cimc|irmc|redfish|oob)";
const ADDRESS = "(?:ip(?:v4)?(?:addr(?:ess)?)?|address)";

/** Each matches a whole heading, in lower case and with only its letters and digits. */
const HEADINGS: Readonly<Record<Column, string>> = {
  hostname: "host(?:name)?|(?:server|node|machine)name",
  mac: "(?:pxe|boot|nic)?mac(?:addr(?:ess)?)?",
  ip_address: "(?:host|node|server)?ip(?:v4)?(?:addr(?:ess)?)?",
  netmask: "(?:net|subnet|network)?mask",
  gateway: "(?:default)?(?:gateway|gw)",
  nameservers: "dns(?:servers?)?|nameservers?",
  labels: "(?:hardware)?labels?",
  disk: "(?:boot|os|install|root)?disk(?:device)?",
  bmc_ip: `${BMC}(?:${ADDRESS}|host)?`,
  bmc_username: `${BMC}(?:user(?:name)?|login)`,
  bmc_password: `${BMC}(?:pass(?:word|wd)?|pwd?)`,
  bmc_secret: `${BMC}secret(?:name)?`,
  vlan_id: "vlan(?:id|tag)?",
  out_of_service: "outofservice",
};

const PATTERNS = COLUMNS.map((column) => ({ column, pattern: new RegExp(`^(?:${HEADINGS[column]})$`) }));

/** The column that a heading such as `iDRAC Password` stands for. */
export function columnMeant(heading: string): Column | undefined {
  const letters = heading.toLowerCase().replace(/[^\p{L}\d]/gu, "");
  return PATTERNS.find(({ pattern }) => pattern.test(letters))?.column;
}

export function looseColumnName(heading: string): string {
  return columnMeant(heading) ?? columnName(heading);
}

/**
 * Gives each heading its column's name. If two headings could mean one column, neither is chosen.
 * A header with all required names is taken literally: its other columns are notes, and must not start to count.
 */
export function columnNames(headings: readonly string[]): string[] {
  const literal = headings.map(columnName);
  if (REQUIRED_COLUMNS.every((column) => literal.includes(column))) return literal;
  // In a header that is all in the style of our names, `ip_addr` is a slip that eksctl anywhere would refuse too.
  if (headings.every((heading) => /^[a-z\d_]*$/.test(heading))) return literal;
  const meant = headings.map(columnMeant);
  return literal.map((name, index) => {
    const column = meant[index];
    return column && meant.indexOf(column) === meant.lastIndexOf(column) ? column : name;
  });
}
