// Checks the ranges and settings of each subnet against what Compute Engine accepts.

import { parseRange, rangesOverlap } from "../../../lib/ip.ts";
import type { Problem } from "../../../model/finding.ts";
import { describeRange, type Infra, type Range, rangesOf, subnetsOf } from "../networks.ts";

/** This network, loopback, link-local, multicast and broadcast. */
const PROHIBITED = ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4", "255.255.255.255/32"];
const LONGEST_PREFIX = 29;
const LONGEST_PROXY_PREFIX = 26;
const PROXY_PURPOSES = ["INTERNAL_HTTPS_LOAD_BALANCER", "REGIONAL_MANAGED_PROXY"];

export function* subnetSettingProblems(infra: Infra): Iterable<Problem> {
  for (const subnet of subnetsOf(infra)) {
    for (const range of rangesOf(subnet)) yield* rangeProblems(range);
    if (!subnet.enableFlowLogs || !PROXY_PURPOSES.includes(subnet.purpose ?? "")) continue;
    yield {
      at: subnet.at("enableFlowLogs"),
      message: `subnet ${subnet.name} cannot have flow logs, as its purpose is ${subnet.purpose}`,
      fix: "Remove enableFlowLogs.",
    };
  }
}

function* rangeProblems(range: Range): Iterable<Problem> {
  const parsed = parseRange(range.cidr);
  if (!parsed) return;
  const problem = (fault: string, fix: string) => ({
    at: range.at(),
    message: `${describeRange(range)} ${fault}`,
    fix,
  });
  if (parsed.isIPv6) {
    yield problem("is IPv6, and a subnet's ranges are IPv4 only", "Write an IPv4 range. For IPv6, set stackType.");
    return;
  }
  const prohibited = PROHIBITED.find((cidr) => rangesOverlap(cidr, range.cidr));
  if (prohibited) yield problem(`overlaps ${prohibited}, which no subnet may use`, "Choose a private range.");
  const longest = PROXY_PURPOSES.includes(range.subnet.purpose ?? "") ? LONGEST_PROXY_PREFIX : LONGEST_PREFIX;
  if (parsed.bits > longest) yield problem(`is smaller than a /${longest}`, "Use a larger range.");
  if (!range.cidr.startsWith(`${parsed.network}/`))
    yield { ...problem("has host bits set", `Write ${parsed.network}/${parsed.bits}.`), severity: "warning" };
}
