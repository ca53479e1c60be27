// `fleetwright plan`: validates a working tree, and says what merging it would do.

import { isError } from "../../model/finding.ts";
import { planOffline } from "../../reconcile/offline-plan.ts";
import { findingsJson } from "../../report/findings-json.ts";
import { followHint } from "../../report/findings-text.ts";
import { offlinePlanLines } from "../../report/plan-text.ts";
import { offlinePlanMarkdown } from "../../report/pull-request.ts";
import { redactMessage, redactOfflinePlan } from "../../report/redact.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import { type Context, EXIT, type ExitCode, toJson } from "../context.ts";
import type { StatusFlag } from "../flags.ts";
import { loaderFor } from "../wiring/loader.ts";
import { loadPast, type PastFlags } from "../wiring/past.ts";

export interface PlanFlags extends StatusFlag {
  base: string;
  format: "text" | "json" | "markdown";
}

export async function planFolder(folder: string, flags: PastFlags, context: Context) {
  const loader = loaderFor(context, { follow: flags.follow });
  // The folder is listed while git reads the base. If both fail, the base's error is the one that is reported.
  const workingTree = readWorkingTree(folder);
  workingTree.catch(() => {});
  const { base, reports, judgeChange } = await loadPast(loader, folder, flags);
  const head = await loader.load(await workingTree, { base, judgeChange });
  const applied = [...(reports?.commits.values() ?? [])].filter((commit) => typeof commit === "object");
  for (const target of [base, head, ...applied].flatMap(({ targets }) => [...targets.values()])) {
    context.redactor.learnFrom(target.units(), loader.traits);
  }
  const planned = await planOffline(loader, head, base, { now: context.clock.now(), reports });
  const result = redactOfflinePlan(planned, context.redactor);
  const { counts } = head;
  const findings = head.findings.map((found) => redactMessage(found, context.redactor));
  return {
    result,
    findings,
    counts,
    reports,
    unfollowed: head.unfollowed,
    exit: findings.some(isError) || result.held.length > 0 ? EXIT.problems : EXIT.fine,
  };
}

export async function plan(folder: string, flags: PlanFlags, context: Context): Promise<ExitCode> {
  const { result, findings, counts, unfollowed, exit } = await planFolder(folder, flags, context);
  if (flags.format === "json") context.print(toJson({ ...findingsJson(findings, counts), ...result }));
  else if (flags.format === "markdown") context.print([offlinePlanMarkdown(result, findings)]);
  else context.print([...followHint(unfollowed), ...offlinePlanLines(result, findings, context.paint)]);
  return exit;
}
