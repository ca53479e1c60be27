import { isError } from "../../model/finding.ts";
import { planOffline } from "../../reconcile/offline-plan.ts";
import { findingsJson } from "../../report/findings-json.ts";
import { offlinePlanLines } from "../../report/plan-text.ts";
import { offlinePlanMarkdown } from "../../report/pull-request.ts";
import { redactOfflinePlan } from "../../report/redact.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import { type Context, EXIT, type ExitCode, toJson } from "../context.ts";
import { checkBase } from "../wiring/base.ts";
import { loaderFor } from "../wiring/loader.ts";

export interface PlanFlags {
  base: string;
  format: "text" | "json" | "markdown";
}

export async function planFolder(folder: string, baseRevision: string, context: Context) {
  const loader = loaderFor(context);
  const base = await checkBase(loader, folder, baseRevision);
  const head = await loader.load(await readWorkingTree(folder), base);
  for (const target of [base, head].flatMap(({ targets }) => [...targets.values()]))
    context.redactor.learnFrom(target.units(), loader.traits);
  const result = redactOfflinePlan(await planOffline(loader, head, base), context.redactor);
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
      flags.format === "text"
        ? offlinePlanLines(result, findings, context.paint)
        : [offlinePlanMarkdown(result, findings)],
    );
  return exit;
}
