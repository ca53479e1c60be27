import { isError } from "../model/finding.ts";
import { PROVIDERS } from "../providers/index.ts";
import { forecast } from "../reconcile/forecast.ts";
import { createEngine } from "../reconcile/revision.ts";
import { findingsJson } from "../report/findings-json.ts";
import { forecastLines, forecastMarkdown } from "../report/forecast.ts";
import { readBaseRevision } from "../source/base-revision.ts";
import { readWorkingTree } from "../source/working-tree.ts";
import { type Context, EXIT, type ExitCode, toJson } from "./context.ts";

export interface PlanFlags {
  base: string;
  format: "text" | "json" | "markdown";
}

export async function plan(folder: string, flags: PlanFlags, context: Context): Promise<ExitCode> {
  const engine = createEngine(PROVIDERS, context.packageRoot, true);
  const base = await engine.check(await readBaseRevision(folder, flags.base));
  const head = await engine.check(await readWorkingTree(folder), base);
  const result = await forecast(engine, head, base);
  const { findings, counts } = head;
  if (flags.format === "json") context.print(toJson({ ...findingsJson(findings, counts), ...result }));
  else
    context.print(
      flags.format === "text" ? forecastLines(result, findings, context.paint) : [forecastMarkdown(result, findings)],
    );
  return findings.some(isError) || result.held.length > 0 ? EXIT.problems : EXIT.fine;
}
