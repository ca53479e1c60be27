// What a notifier is, and the one that sets commit statuses on the forge.

import { capitalize } from "../lib/text.ts";
import { describeId } from "../model/short-names.ts";
import { isUnderWay, type TargetState, type TargetStatus } from "../model/status.ts";
import { fileUrl, type Site } from "../report/links.ts";
import { healthTally } from "../report/tally.ts";
import type { CommitStatus, Forge } from "./forge.ts";

export interface Announcement {
  target: string;
  /** The newest commit. */
  revision: string;
  /** This is undefined until the first pass has ended. It may describe an older commit than `revision`. */
  status: TargetStatus | undefined;
  /** The status that the status branch had when this process started. */
  first: TargetStatus | undefined;
}

/** Tells another system about a target. It sends nothing if that system already knows. */
export type Announce = (announcement: Announcement, signal: AbortSignal) => Promise<void>;

type Verdict = Pick<CommitStatus, "state" | "description">;

const FAILURE_STATES: readonly TargetState[] = ["unreachable", "invalid", "failed", "blocked", "held"];
const APPLYING: Verdict = { state: "pending", description: "Applying" };

/** Sets one commit status for each target on the newest commit, and sets it again whenever its state changes. */
export function commitStatuses({ forge, site }: { forge: Forge; site: Site }, statusBranch: string): Announce {
  const lastSent = new Map<string, { revision: string; state: Verdict["state"] }>();
  return async ({ target, revision, status }, signal) => {
    const verdict = status?.revision === revision ? verdictOn(status) : APPLYING;
    const last = lastSent.get(target);
    if (last?.revision === revision && last.state === verdict.state) return;
    const url = fileUrl(site, statusBranch, `targets/${target}/README.md`);
    await forge.setStatus(revision, { ...verdict, context: `fleetwright/${target}`, url }, signal);
    lastSent.set(target, { revision, state: verdict.state });
  };
}

function verdictOn(status: TargetStatus): Verdict {
  const { state, message, units, revision, appliedRevision } = status;
  if (FAILURE_STATES.includes(state)) return { state: "failure", description: message };
  const failedUnit = units.find(({ health }) => health === "failed");
  if (failedUnit)
    return {
      state: "failure",
      description: `${capitalize(describeId(failedUnit.name))} has failed: ${failedUnit.message}`,
    };
  if (appliedRevision !== revision) return { state: "pending", description: message };

  // The commit is applied, so only the health of the units matters now, whatever the target's state is.
  const isBecomingReady = isUnderWay({ ...status, state: "synced" });
  return { state: isBecomingReady ? "pending" : "success", description: `Applied. Units: ${healthTally(status)}.` };
}
