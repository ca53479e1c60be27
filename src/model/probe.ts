// Probes: the checks of BMCs and addresses that providers ask `preflight` to run.

import type { Location } from "./finding.ts";

/** A BMC whose credentials and power state `preflight` can read. */
export interface BmcProbe {
  type: "bmc";
  /** The server or cluster that it belongs to, as messages name it. */
  subject: string;
  host: string;
  port: number;
  /** Undefined if they are not in the repository. */
  login: { username: string; password: string } | undefined;
  basicAuth: boolean;
  systemName: string | undefined;
  at: Location;
}

/** An address that is about to be taken, and so must be free. */
export interface AddressProbe {
  type: "address";
  subject: string;
  host: string;
  at: Location;
}

export type Probe = BmcProbe | AddressProbe;

export interface ProbeResult {
  result: "ok" | "skipped" | "unreachable" | "tls-failure" | "bad-credentials" | "no-redfish" | "in-use";
  detail: string;
  power?: "on" | "off" | "unknown";
}
