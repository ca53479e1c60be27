// Asks the providers which machines must leave their servers, and makes those wait for a hot-fix or a window.

import { formatTime } from "../lib/time.ts";
import type { Repair } from "../model/provider.ts";
import { nextOpening } from "../model/windows.ts";
import { type Delay, suspension } from "./health.ts";
import { approvalsFor, type PlanInput } from "./input.ts";

export function proposeRepairs(input: PlanInput): Repair[] {
  if (input.isHealingOnly) return [];
  const { units, target, live } = input;
  const context = { units, target, live, approvals: approvalsFor(input) };
  return input.providers
    .flatMap((provider) => provider.repairs?.(context) ?? [])
    .map((repair) => {
      const delay = repair.step.action === "delete" ? delayOf(repair, input) : undefined;
      return delay ? { ...repair, step: { action: "wait", id: repair.step.id, ...delay, isDrift: true } } : repair;
    });
}

/** A machine that has stopped working loses nothing by going at once. */
function delayOf(
  { server, cluster, step, isRunning }: Repair,
  { target, live, now, membersOf }: PlanInput,
): Delay | undefined {
  const suspended = suspension([step.id, server, ...membersOf(cluster ?? "")], live, now);
  const opening = isRunning ? nextOpening(target.windows ?? [], now) : undefined;
  if (suspended || !opening) return suspended;
  return {
    reason: `It waits for the window that opens at ${formatTime(opening)}, because the machine still runs.`,
    until: opening,
  };
}
