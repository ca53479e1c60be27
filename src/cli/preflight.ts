import { isError } from "../model/finding.ts";
import type { Probe } from "../model/probe.ts";
import { count } from "../model/wording.ts";
import { PROVIDERS } from "../providers/index.ts";
import { preflightFindings, runPreflight } from "../reconcile/preflight.ts";
import { isReadable } from "../reconcile/revision.ts";
import { selectedIn } from "../reconcile/targets.ts";
import { findingsJson } from "../report/findings-json.ts";
import { findingLines } from "../report/findings-text.ts";
import { createProgress } from "../report/progress.ts";
import { readWorkingTree } from "../source/working-tree.ts";
import { checkAddress } from "../targets/redfish/address.ts";
import { checkBmc } from "../targets/redfish/bmc.ts";
import { withConfiguredSeverity } from "../validate/run-rules.ts";
import { checkBase } from "./base.ts";
import { type Context, EXIT, type ExitCode, toJson } from "./context.ts";
import type { FormatFlag, TargetFlag } from "./flags.ts";
import { engineFor } from "./wire-engine.ts";

export interface PreflightFlags extends FormatFlag, TargetFlag {
  allowNetwork: string[];
  base?: string;
}

const BMC_TIMEOUT_MS = 15_000;

export async function preflight(folder: string, flags: PreflightFlags, context: Context): Promise<ExitCode> {
  const { signal, paint } = context;
  const engine = engineFor(context);
  const base = flags.base === undefined ? undefined : await checkBase(engine, folder, flags.base);
  const head = await engine.check(await readWorkingTree(folder));
  const targets = selectedIn(head, flags.target);
  const unreadable = (head.fleet ? targets.filter((target) => !isReadable(target)) : [head]).flatMap(({ findings }) =>
    findings.filter(isError),
  );
  const probes = targets
    .filter(isReadable)
    .flatMap(({ manifests, config }) =>
      PROVIDERS.flatMap((provider) => provider.probes?.(manifests, base?.targets.get(config.name)?.manifests) ?? []),
    );

  const progress = createProgress(process.stderr);
  const checks = await runPreflight(probes, {
    allowed: flags.allowNetwork,
    run: (probe: Probe) =>
      probe.type === "bmc" ? checkBmc(probe, BMC_TIMEOUT_MS, signal) : checkAddress(probe.host, signal),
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
