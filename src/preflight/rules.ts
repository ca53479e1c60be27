// Describes the rules that `preflight` reports.

import { type RuleInfo, rulesOf } from "../model/finding.ts";
import type { ProbeResult } from "../model/probe.ts";

const rule = rulesOf("preflight");

/** Each result of a probe, other than "ok", is reported under the rule of the same name. */
export const PREFLIGHT: Readonly<Record<Exclude<ProbeResult["result"], "ok">, RuleInfo>> = {
  unreachable: rule(
    "unreachable",
    "error",
    "One BMC that does not answer blocks every cluster of its pool.",
    "Check the address, the cabling and the route.",
  ),
  "tls-failure": rule("tls-failure", "error", "Redfish is spoken over TLS.", "Check the port, and the BMC's firmware."),
  "bad-credentials": rule(
    "bad-credentials",
    "error",
    "Without a login, a server cannot be powered on or off.",
    "Correct the user name or the password.",
  ),
  "no-redfish": rule(
    "no-redfish",
    "warning",
    "The BMC may still work over IPMI, which is not checked.",
    "Turn Redfish on, if the BMC has it.",
  ),
  "in-use": rule(
    "in-use",
    "error",
    "Two machines would answer to one address.",
    "Choose a free address. If the cluster already runs, give --base.",
  ),
  skipped: rule(
    "skipped",
    "warning",
    "What was not checked may still be wrong.",
    "Widen --allow-network, or check it another way.",
  ),
};
