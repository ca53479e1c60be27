// `fleetwright preflight`: checks BMC credentials and power states, and that new addresses are free.

import { selectedIn } from "../../controller/target-set.ts";
import { isReadable } from "../../desired/fleet.ts";
import { count } from "../../lib/text.ts";
import { isError } from "../../model/finding.ts";
import type { Probe } from "../../model/probe.ts";
import { checkAddress } from "../../preflight/address.ts";
import { checkBmc } from "../../preflight/bmc.ts";
import { preflightFindings, runPreflight } from "../../preflight/run.ts";
import { PROVIDERS } from "../../providers/index.ts";
import { findingsJson } from "../../report/findings-json.ts";
import { findingLines } from "../../report/findings-text.ts";
import { createProgress } from "../../report/progress.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import { withConfiguredSeverity } from "../../validate/run-rules.ts";
import { type Context, EXIT, type ExitCode, toJson } from "../context.ts";
import type { FormatFlag, TargetFlag } from "../flags.ts";
import { loadBase } from "../wiring/base.ts";
import { loaderFor } from "../wiring/loader.ts";

export interface PreflightFlags extends FormatFlag, TargetFlag {
  allowNetwork: string[];
  base?: string;
  timeout: number;
}

export async function preflight(folder: string, flags: PreflightFlags, context: Context): Promise<ExitCode> {
  const { signal, paint } = context;
  const loader = loaderFor(context, { follow: flags.follow });
  const base = flags.base === undefined ? undefined : await loadBase(loader, folder, flags.base);
  const head = await loader.load(await readWorkingTree(folder));
  const targets = selectedIn(head, flags.target);
  const unreadableParts = head.fleet ? targets.filter((target) => !isReadable(target)) : [head];
  const unreadable = unreadableParts.flatMap(({ findings }) => findings.filter(isError));
  const probes = targets
    .filter(isReadable)
    .flatMap(({ manifests, config }) =>
      PROVIDERS.flatMap((provider) => provider.probes?.(manifests, base?.targets.get(config.name)?.manifests) ?? []),
    );

  const progress = createProgress(process.stderr);
  const checks = await runPreflight(probes, {
    allowed: flags.allowNetwork,
    run: (probe: Probe) =>
      probe.type === "bmc" ? checkBmc(probe, flags.timeout, signal) : checkAddress(probe.host, signal),
    onProgress: (done, total) => progress.show("Checking", done, total),
  }).finally(progress.clear);

  const findings = [...unreadable, ...withConfiguredSeverity(preflightFindings(checks), head.fleet?.rules ?? {})];
  const passed = checks.filter(({ result }) => result === "ok");
  if (flags.format === "json") {
    const shown = checks.map(({ type, subject, host, result, detail, power }) => ({
      type,
      subject,
      host,
      result,
      detail,
      power,
    }));
    context.print(toJson({ ...findingsJson(findings, head.counts), checks: shown }));
  } else {
    const lines = passed.map(
      ({ subject, host, detail }) => `${paint("green", "ok")}  ${paint(undefined, `${subject} at ${host}: ${detail}`)}`,
    );
    context.print([
      ...lines,
      ...findingLines(findings, paint),
      `${passed.length} of ${count(checks.length, "check")} passed.`,
    ]);
  }
  return findings.some(isError) ? EXIT.problems : EXIT.fine;
}
