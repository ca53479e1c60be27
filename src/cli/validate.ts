import { messageOf } from "../model/fault.ts";
import { isError } from "../model/finding.ts";
import { PROVIDERS } from "../providers/index.ts";
import { createEngine } from "../reconcile/revision.ts";
import { findingsJson } from "../report/findings-json.ts";
import { findingLines, summaryLine } from "../report/findings-text.ts";
import { readBaseRevision } from "../source/base-revision.ts";
import { readWorkingTree } from "../source/working-tree.ts";
import { type Context, EXIT, type ExitCode, toJson, untilStopped } from "./context.ts";
import type { FormatFlag } from "./flags.ts";

export interface ValidateFlags extends FormatFlag {
  base?: string;
  strict?: boolean;
  watch?: boolean;
  cache: boolean;
}

export async function validate(folder: string, flags: ValidateFlags, context: Context): Promise<ExitCode> {
  const engine = createEngine(PROVIDERS, context.packageRoot, flags.cache && (flags.watch || flags.base !== undefined));
  const base = flags.base === undefined ? undefined : await engine.check(await readBaseRevision(folder, flags.base));

  async function check(): Promise<ExitCode> {
    const { findings, counts } = await engine.check(await readWorkingTree(folder), base);
    if (flags.watch && flags.format === "text") console.clear();
    if (flags.format === "json")
      context.print(
        flags.watch ? [JSON.stringify(findingsJson(findings, counts))] : toJson(findingsJson(findings, counts)),
      );
    else context.print([...findingLines(findings, context.paint), summaryLine(findings, counts, context.paint)]);
    return findings.some((found) => flags.strict || isError(found)) ? EXIT.problems : EXIT.fine;
  }

  return flags.watch ? watch(folder, check, context) : check();
}

async function watch(folder: string, check: () => Promise<ExitCode>, context: Context): Promise<ExitCode> {
  const { watchWorkingTree } = await import("../source/watch.ts");
  const onError = (error: unknown) => context.complain(messageOf(error));
  let checks: Promise<unknown> = Promise.resolve();
  const onChange = () => {
    checks = checks.then(check).catch(onError);
  };
  const stop = await watchWorkingTree(folder, { onChange, onError });
  checks = check();
  await checks.then(() => untilStopped(context)).finally(stop);
  return EXIT.fine;
}
