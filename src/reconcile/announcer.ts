import type { TargetStatus } from "../model/status.ts";
import type { CommitStatus, Forge, Site } from "../report/forge.ts";
import { fileUrl } from "../report/forge.ts";
import { healthTally } from "../report/tally.ts";
import { isUnderWay } from "./once.ts";

/** Sets a target's commit status, if its state is news. */
export type Announce = (
  status: Pick<TargetStatus, "target" | "revision"> & Partial<TargetStatus>,
  signal: AbortSignal,
) => Promise<void>;

export function createAnnouncer({ forge, site }: { forge: Forge; site: Site }, statusBranch: string): Announce {
  const told = new Map<string, string>();
  return async (status, signal) => {
    const { target, revision } = status;
    const verdict = status.state
      ? verdictOn(status as TargetStatus)
      : ({ state: "pending", description: "Applying" } as const);
    if (told.get(target) === revision + verdict.state) return;
    const url = fileUrl(site, statusBranch, `targets/${target}/README.md`);
    await forge.setStatus(revision, { ...verdict, context: `fleetwright/${target}`, url }, signal);
    told.set(target, revision + verdict.state);
  };
}

function verdictOn(status: TargetStatus): Pick<CommitStatus, "state" | "description"> {
  const { state, message, units, revision, appliedRevision } = status;
  const failed = units.find(({ health }) => health === "failed");
  if (["unreachable", "invalid", "failed", "blocked", "held"].includes(state))
    return { state: "failure", description: message };
  if (failed) return { state: "failure", description: `${failed.name} has failed: ${failed.message}` };
  if (appliedRevision !== revision) return { state: "pending", description: message };
  return {
    state: isUnderWay({ ...status, state: "synced" }) ? "pending" : "success",
    description: `Applied. Units: ${healthTally(status)}.`,
  };
}
