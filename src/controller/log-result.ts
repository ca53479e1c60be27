import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import { isError } from "../model/finding.ts";
import type { TargetStatus } from "../model/status.ts";
import { isApply } from "../model/step.ts";
import type { Result } from "../reconcile/reconciler.ts";

const LEVELS: Partial<Record<TargetStatus["state"], "info" | "error">> = { synced: "info", unreachable: "error" };
const DONE = { create: "created", update: "updated", delete: "deleted" };

/** Logs what a pass did and what is new in its status. Returns whether the status has changed. */
export function logResult(log: Logger, { status, outcome }: Result, previous: TargetStatus | undefined): boolean {
  for (const write of outcome?.written ?? []) {
    log.info({ object: write.id }, isApply(write) && write.cause === "drift" ? "drift corrected" : DONE[write.action]);
  }
  if (isDeepStrictEqual(status, previous)) return false;
  logProblems(log, status, previous);
  const { state, revision, message } = status;
  if (revision !== previous?.revision || message !== previous.message)
    log[LEVELS[state] ?? "warn"]({ state, revision }, message);
  return true;
}

function logProblems(log: Logger, status: TargetStatus, previous: TargetStatus | undefined): void {
  const errors = status.revision === previous?.revision ? [] : status.findings.filter(isError);
  for (const { file, line, rule, message } of errors) log.error({ file, line, rule }, message);
  const known = new Set(
    [...(previous?.failed ?? []), ...(previous?.held ?? [])].map(({ object, reason }) => object + reason),
  );
  for (const { object, reason } of [...status.failed, ...status.held]) {
    if (!known.has(object + reason)) log.warn({ object }, reason);
  }
}
