import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { OperationalError } from "../../lib/errors.ts";
import { parseStatuses } from "../../publish/status-branch.ts";
import { awaitRevision } from "../../publish/wait.ts";
import { detailLines, headline } from "../../report/status-text.ts";
import { byUrgency, needsAttention } from "../../report/tally.ts";
import { type Context, EXIT, type ExitCode, toJson } from "../context.ts";
import type { FormatFlag, RepoFlags } from "../flags.ts";
import { branchesOf, remoteOf } from "../wiring/git.ts";

export interface StatusFlags extends RepoFlags, FormatFlag {
  wait?: string;
  timeout: number;
}

export async function status(flags: StatusFlags, context: Context): Promise<ExitCode> {
  // A clone of its own, as a daemon may be using the shared one.
  const cache = mkdtempSync(join(tmpdir(), "fleetwright-"));
  try {
    return await show(flags, cache, context);
  } finally {
    rmSync(cache, { recursive: true, force: true });
  }
}

async function show(flags: StatusFlags, cache: string, context: Context): Promise<ExitCode> {
  const { signal, paint } = context;
  const remote = remoteOf(flags, context);
  const { configBranch, statusBranch } = branchesOf(remote, cache, flags);
  const read = async () => [...parseStatuses(await statusBranch.read(signal)).values()];
  const waited =
    flags.wait &&
    (await awaitRevision({ branch: configBranch, read, revision: flags.wait, timeoutMs: flags.timeout, signal }));
  const statuses = waited ? waited.statuses : await read();
  if (!waited && statuses.length === 0) {
    throw new OperationalError(
      `${remote.address} has no reports on branch ${flags.statusBranch}. Run sync first, or check --status-branch.`,
    );
  }

  if (flags.format === "json") context.print(toJson({ targets: statuses }));
  else
    context.print(
      byUrgency(statuses).flatMap((each) => [headline(each, paint), ...(each.retired ? [] : detailLines(each, paint))]),
    );
  if (waited && waited.verdict === "timeout")
    context.complain(`${flags.wait} was not applied and ready when --timeout had passed.`);
  const isFine = waited ? waited.verdict === "ready" : !statuses.some(needsAttention);
  return isFine ? EXIT.fine : EXIT.problems;
}
