// What a notifier is, and the one that sets commit statuses on the forge.

import { memoized } from "../lib/collections.ts";
import { ApiError, orApiError } from "../lib/errors.ts";
import { capitalize, shortRevision } from "../lib/text.ts";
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

/**
 * Sets one commit status for each target on the newest commit, and sets it again whenever its state changes. An older
 * commit that is still pending gets a last status, because on GitLab it would keep its pipeline open.
 */
export function commitStatuses({ forge, site }: { forge: Forge; site: Site }, statusBranch: string): Announce {
  const lastSent = new Map<string, { revision: string; state: Verdict["state"] }>();
  return async ({ target, revision, status, first }, signal) => {
    const url = fileUrl(site, statusBranch, `targets/${target}/README.md`);
    const send = (commit: string, verdict: Verdict) =>
      forge.setStatus(commit, { ...verdict, context: `fleetwright/${target}`, url }, signal);

    // Before our own first status, the status branch tells what an earlier run has left.
    const earlier = lastSent.get(target) ?? (first && { revision: first.revision, state: verdictOn(first).state });
    if (earlier?.state === "pending" && earlier.revision !== revision) {
      const description = `Overtaken by ${shortRevision(revision)} before it was ready.`;
      const refusal = await orApiError(send(earlier.revision, { state: "overtaken", description }));
      // After a force-push, the forge may no longer know that commit.
      if (refusal instanceof ApiError && refusal.status >= 429) throw refusal;
      lastSent.set(target, { revision: earlier.revision, state: "overtaken" });
    }

    const verdict = status?.revision === revision ? verdictOn(status) : APPLYING;
    const last = lastSent.get(target);
    if (last?.revision === revision && last.state === verdict.state) return;
    await send(revision, verdict);
    lastSent.set(target, { revision, state: verdict.state });
  };
}

const verdictOn = memoized((status: TargetStatus): Verdict => {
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
});
