// Polls the status branch until a commit has been rolled out to every target.

import { setTimeout as sleep } from "node:timers/promises";
import { OperationalError } from "../lib/errors.ts";
import { quote } from "../lib/text.ts";
import { isUnderWay, type TargetStatus } from "../model/status.ts";
import type { ConfigBranch } from "../source/config-branch.ts";

export interface WaitOptions {
  branch: ConfigBranch;
  /** Reads the current statuses from the status branch. */
  read(): Promise<TargetStatus[]>;
  revision: string;
  timeoutMs: number;
  signal: AbortSignal;
}

export interface WaitResult {
  /** The statuses that were read last. */
  statuses: TargetStatus[];
  verdict: "ready" | "failed" | "timeout";
}

type RolloutState = "ready" | "failed" | "pending";

const POLL_MS = 1000;

/**
 * Waits until every target has applied the commit, or a descendant of it, and is ready.
 * It returns earlier if a target fails or the time is up. Retired targets are ignored.
 */
export async function awaitRevision({ branch, read, revision, timeoutMs, signal }: WaitOptions): Promise<WaitResult> {
  const endsAt = Date.now() + timeoutMs;
  const commit = await branch.withTip(signal, () => branch.resolve(revision));
  if (!commit) {
    throw new OperationalError(`The branch has no commit ${quote(revision)}. Give a commit id that has been pushed.`);
  }

  while (true) {
    const statuses = await read();
    const active = statuses.filter(({ retired }) => !retired);
    // The config branch is fetched after the statuses are read, so that it has every commit that they name.
    const states = await branch.withTip(signal, () =>
      Promise.all(active.map((status) => rolloutState(status, commit, branch))),
    );
    if (states.includes("failed")) return { statuses, verdict: "failed" };
    if (states.length > 0 && !states.includes("pending")) return { statuses, verdict: "ready" };
    if (Date.now() >= endsAt) return { statuses, verdict: "timeout" };
    await sleep(Math.min(POLL_MS, endsAt - Date.now()), undefined, { signal });
  }
}

async function rolloutState(status: TargetStatus, commit: string, branch: ConfigBranch): Promise<RolloutState> {
  const hasSeenCommit = await branch.contains(status.revision, commit);
  if (!hasSeenCommit || status.state === "unreachable") return "pending";
  if (status.units.some(({ health }) => health === "failed")) return "failed";

  const isApplied = status.appliedRevision !== null && (await branch.contains(status.appliedRevision, commit));
  if (!isApplied) return status.state === "waiting" ? "pending" : "failed";
  // The commit is applied, so only the health of the units matters now, whatever the target's state is.
  return isUnderWay({ ...status, state: "synced" }) ? "pending" : "ready";
}
