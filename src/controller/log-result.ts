// Logs what a pass wrote, and what is new in its status.

import type { Log } from "../lib/log.ts";
import { isError } from "../model/finding.ts";
import type { TargetStatus } from "../model/status.ts";
import { isDriftCorrection, type Write } from "../model/step.ts";

/** Every other state is a warning. */
const LEVELS: Partial<Record<TargetStatus["state"], "info" | "error">> = { synced: "info", unreachable: "error" };
const DONE = { create: "created", update: "updated", delete: "deleted" };

export function logWrites(log: Log, written: readonly Write[]): void {
  for (const write of written) {
    log.info({ object: write.id }, isDriftCorrection(write) ? "drift corrected" : DONE[write.action]);
  }
}

export function logStatusChange(log: Log, status: TargetStatus, previous: TargetStatus | undefined): void {
  const { state, revision, message } = status;
  const isNewCommit = revision !== previous?.revision;
  if (isNewCommit) {
    for (const { file, line, rule, message } of status.findings.filter(isError))
      log.error({ file, line, rule }, message);
  }
  logNewObstacles(log, status, previous);
  if (isNewCommit || message !== previous?.message) log[LEVELS[state] ?? "warn"]({ state, revision }, message);
}

function logNewObstacles(log: Log, status: TargetStatus, previous: TargetStatus | undefined): void {
  const earlier = previous ? [...previous.failed, ...previous.held] : [];
  const known = new Set(earlier.map(({ object, reason }) => object + reason));
  for (const { object, reason } of [...status.failed, ...status.held]) {
    if (!known.has(object + reason)) log.warn({ object }, reason);
  }
}
