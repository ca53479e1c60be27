import pMap from "p-map";
import { inRange } from "../lib/ip.ts";
import { type Finding, finding } from "../model/finding.ts";
import type { Probe, ProbeResult } from "../model/probe.ts";
import { PREFLIGHT } from "./rules.ts";

export interface Preflight {
  /** Nothing outside these ranges is contacted. Nor is a name looked up: it could lead anywhere. */
  allowed: readonly string[];
  run(probe: Probe): Promise<ProbeResult>;
  onProgress(done: number, total: number): void;
}

export type Checked = Probe & ProbeResult;

const PROBES_AT_ONCE = 16;

export function runPreflight(probes: readonly Probe[], { allowed, run, onProgress }: Preflight): Promise<Checked[]> {
  let done = 0;
  async function check(probe: Probe): Promise<Checked> {
    const isAllowed = allowed.some((range) => inRange(probe.host, range));
    const result = isAllowed
      ? await run(probe)
      : ({ result: "skipped", detail: "not an address inside --allow-network" } as const);
    onProgress(++done, probes.length);
    return { ...probe, ...result };
  }
  return pMap(probes, check, { concurrency: PROBES_AT_ONCE });
}

export function preflightFindings(checks: readonly Checked[]): Finding[] {
  return checks.flatMap(({ result, at, subject, host, detail }) =>
    result === "ok" ? [] : finding(PREFLIGHT[result], { at, message: `${subject} at ${host}: ${detail}` }),
  );
}
