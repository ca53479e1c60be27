import { isError } from "../../model/finding.ts";
import { forecast } from "../../reconcile/offline-plan.ts";
import { findingsJson } from "../../report/findings-json.ts";
import { forecastLines } from "../../report/plan-text.ts";
import { forecastMarkdown } from "../../report/pull-request.ts";
import { redactForecast } from "../../report/redact.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import { type Context, EXIT, type ExitCode, toJson } from "../context.ts";
import { checkBase } from "../wiring/base.ts";
import { engineFor } from "../wiring/loader.ts";

export interface PlanFlags {
  base: string;
  format: "text" | "json" | "markdown";
}

export async function planFolder(folder: string, baseRevision: string, context: Context) {
  const engine = engineFor(context);
  const base = await checkBase(engine, folder, baseRevision);
  const head = await engine.check(await readWorkingTree(folder), base);
  for (const target of [base, head].flatMap(({ targets }) => [...targets.values()]))
    context.redactor.learnFrom(target.units(), engine.traits);
  const result = redactForecast(await forecast(engine, head, base), context.redactor);
  const { findings, counts } = head;
  return {
    result,
    findings,
    counts,
    exit: findings.some(isError) || result.held.length > 0 ? EXIT.problems : EXIT.fine,
  };
}

export async function plan(folder: string, flags: PlanFlags, context: Context): Promise<ExitCode> {
  const { result, findings, counts, exit } = await planFolder(folder, flags.base, context);
  if (flags.format === "json") context.print(toJson({ ...findingsJson(findings, counts), ...result }));
  else
    context.print(
      flags.format === "text" ? forecastLines(result, findings, context.paint) : [forecastMarkdown(result, findings)],
    );
  return exit;
}
