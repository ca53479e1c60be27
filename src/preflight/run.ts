// Runs the probes of `preflight` inside the allowed networks, and turns their results into findings.

import pMap from "p-map";
import { inRange } from "../lib/ip.ts";
import { type Finding, finding } from "../model/finding.ts";
import type { Probe, ProbeResult } from "../model/probe.ts";
import { PREFLIGHT } from "./rules.ts";

export interface PreflightOptions {
  /** Only IP addresses in these ranges are contacted. A host name could lead anywhere, so it is never looked up. */
  allowed: readonly string[];
  run(probe: Probe): Promise<ProbeResult>;
  onProgress(done: number, total: number): void;
}

export type CheckedProbe = Probe & ProbeResult;

const PROBES_AT_ONCE = 16;
const NOT_ALLOWED: ProbeResult = { result: "skipped", detail: "not an address inside --allow-network" };

/** Returns each probe with its result, in the order of `probes`. */
export function runPreflight(
  probes: readonly Probe[],
  { allowed, run, onProgress }: PreflightOptions,
): Promise<CheckedProbe[]> {
  let done = 0;
  async function check(probe: Probe): Promise<CheckedProbe> {
    const isAllowed = allowed.some((range) => inRange(probe.host, range));
    const result = isAllowed ? await run(probe) : NOT_ALLOWED;
    done++;
    onProgress(done, probes.length);
    return { ...probe, ...result };
  }
  return pMap(probes, check, { concurrency: PROBES_AT_ONCE });
}

/** Returns a finding for each probe whose result is not "ok". */
export function preflightFindings(checks: readonly CheckedProbe[]): Finding[] {
  const findings: Finding[] = [];
  for (const { result, at, subject, host, detail } of checks) {
    if (result === "ok") continue;
    findings.push(finding(PREFLIGHT[result], { at, message: `${subject} at ${host}: ${detail}` }));
  }
  return findings;
}
