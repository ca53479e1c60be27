// Names the columns of hardware.csv.

export const REQUIRED_COLUMNS = [
  "hostname",
  "mac",
  "ip_address",
  "netmask",
  "gateway",
  "nameservers",
  "labels",
  "disk",
] as const;

export const COLUMNS = [
  ...REQUIRED_COLUMNS,
  "bmc_ip",
  "bmc_username",
  "bmc_password",
  "bmc_secret",
  "vlan_id",
  "out_of_service",
] as const;

export type Column = (typeof COLUMNS)[number];

/** A row's cells by column, trimmed but for the password. A column that the file lacks is empty. */
export type Cells = Record<Column, string>;
