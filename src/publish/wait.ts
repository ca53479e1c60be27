import { setTimeout as sleep } from "node:timers/promises";
import { OperationalError } from "../lib/errors.ts";
import { quote } from "../lib/text.ts";
import type { TargetStatus } from "../model/status.ts";
import { isUnderWay } from "../model/status.ts";
import type { ConfigBranch } from "../source/config-branch.ts";

export interface Wait {
  branch: ConfigBranch;
  read(): Promise<TargetStatus[]>;
  revision: string;
  timeoutMs: number;
  signal: AbortSignal;
}

export interface Verdict {
  statuses: TargetStatus[];
  verdict: "ready" | "failed" | "timeout";
}

const POLL_MS = 1000;

/** Until every target has applied a commit or a descendant and is ready, or one has failed, or the time is up. */
export async function awaitRevision({ branch, read, revision, timeoutMs, signal }: Wait): Promise<Verdict> {
  const end = Date.now() + timeoutMs;
  const commit = await branch.withTip(signal, () => branch.resolve(revision));
  if (!commit)
    throw new OperationalError(`The branch has no commit ${quote(revision)}. Give a commit id that has been pushed.`);

  async function judge(status: TargetStatus): Promise<"ready" | "failed" | "pending"> {
    if (!(await branch.contains(status.revision, commit as string)) || status.state === "unreachable") return "pending";
    if (status.units.some(({ health }) => health === "failed")) return "failed";
    const isApplied =
      status.appliedRevision !== null && (await branch.contains(status.appliedRevision, commit as string));
    if (isApplied) return isUnderWay({ ...status, state: "synced" }) ? "pending" : "ready";
    return status.state === "waiting" ? "pending" : "failed";
  }

  for (;;) {
    const statuses = await read();
    // Fetched after the status, so that every commit which that names is known.
    const verdicts = await branch.withTip(signal, () =>
      Promise.all(statuses.filter(({ retired }) => !retired).map(judge)),
    );
    if (verdicts.includes("failed")) return { statuses, verdict: "failed" };
    if (verdicts.length > 0 && !verdicts.includes("pending")) return { statuses, verdict: "ready" };
    if (Date.now() >= end) return { statuses, verdict: "timeout" };
    await sleep(Math.min(POLL_MS, end - Date.now()), undefined, { signal });
  }
}
