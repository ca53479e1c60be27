import { someOf } from "../../lib/text.ts";
import type { Fleet, TargetConfig } from "../../model/fleet.ts";
import { earlierStages } from "../../model/fleet.ts";
import type { TargetStatus } from "../../model/status.ts";

/** Why a commit has not reached a target's stage. A report that is missing or older means waiting. */
export function stageGate(
  fleet: Fleet,
  target: TargetConfig,
  commit: string,
  statusOf: (name: string) => TargetStatus | undefined,
): string | undefined {
  for (const { name, stage } of earlierStages(fleet, target)) {
    const status = statusOf(name);
    const unready = status?.units.filter((unit) => status.settling?.includes(unit.name)) ?? [];
    const failed = unready.find(({ health }) => health === "failed");
    const causes = [
      status?.revision !== commit && "has not reported on this commit",
      failed && `has stopped, as ${failed.name} has failed`,
      (status?.appliedRevision !== commit || status.state === "unreachable") && `is ${status?.state}`,
      status?.settling?.length && `waits for ${someOf(status.settling)} to be ready`,
    ];
    const cause = causes.find(Boolean);
    if (cause) return `It waits for stage ${stage}: target ${name} ${cause}.`;
  }
  return undefined;
}
