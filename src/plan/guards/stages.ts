// Decides from the statuses of the earlier stages whether a commit may reach a target.

import { someOf } from "../../lib/text.ts";
import type { TargetConfig } from "../../model/fleet.ts";
import { describeId } from "../../model/short-names.ts";
import { hasFailed, type TargetStatus } from "../../model/status.ts";

/** Says why the commit must wait for one of the `earlier` targets. The `rollout` guard then holds the writes back. */
export function stageWait(
  earlier: readonly TargetConfig[],
  commit: string,
  statusOf: (target: string) => TargetStatus | undefined,
): string | undefined {
  for (const { name, stage, parent } of earlier) {
    if (parent && isOutOfReach(statusOf(name))) continue;
    const cause = whyNotDone(statusOf(name), commit);
    if (cause) return `It waits for stage ${stage}: target ${name} ${cause}.`;
  }
  return undefined;
}

/** Among hundreds of workload clusters, one is always down or still being built. It delays no other. */
export function isOutOfReach(status: TargetStatus | undefined): boolean {
  const isRefused = status?.state === "blocked" && status.held.length === 0;
  return isRefused || status?.state === "unreachable" || status?.awaitsCluster === true;
}

export function whyNotDone(status: TargetStatus | undefined, commit: string): string | undefined {
  if (status?.revision !== commit) return "has not reported on this commit";
  const { units, settling = [], state, appliedRevision } = status;
  const failed = units.find((unit) => hasFailed(unit) && settling.includes(unit.name));
  if (failed) return `has stopped, as ${describeId(failed.name)} has failed`;
  if (appliedRevision !== commit && state === "waiting") return "has not applied all of this commit yet";
  if (appliedRevision !== commit || state === "unreachable") return `is ${state}`;
  if (settling.length > 0) return `waits for ${someOf(settling.map(describeId))} to be ready`;
  return undefined;
}
