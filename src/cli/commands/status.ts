// `fleetwright status`: prints what the status branch says, or waits until a commit is applied.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { OperationalError } from "../../lib/errors.ts";
import type { TargetStatus } from "../../model/status.ts";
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
  // This command uses a clone of its own, because a daemon may be using the cached one.
  const cache = mkdtempSync(join(tmpdir(), "fleetwright-"));
  try {
    return await show(flags, cache, context);
  } finally {
    rmSync(cache, { recursive: true, force: true });
  }
}

async function show(flags: StatusFlags, cache: string, context: Context): Promise<ExitCode> {
  const { signal } = context;
  const remote = remoteOf(flags, context);
  const { configBranch, statusBranch } = branchesOf(remote, cache, flags);
  const read = async () => [...parseStatuses(await statusBranch.read(signal)).values()];
  if (flags.wait) {
    const wait = { branch: configBranch, read, revision: flags.wait, timeoutMs: flags.timeout, signal };
    const { statuses, verdict } = await awaitRevision(wait);
    print(statuses, flags, context);
    if (verdict === "timeout") context.complain(`${flags.wait} was not applied and ready when --timeout had passed.`);
    return verdict === "ready" ? EXIT.fine : EXIT.problems;
  }

  const statuses = await read();
  if (statuses.length === 0) {
    throw new OperationalError(
      `${remote.address} has no reports on branch ${flags.statusBranch}. Run sync first, or check --status-branch.`,
    );
  }
  print(statuses, flags, context);
  return statuses.some(needsAttention) ? EXIT.problems : EXIT.fine;
}

function print(statuses: readonly TargetStatus[], { format }: FormatFlag, context: Context): void {
  if (format === "json") {
    context.print(toJson({ targets: statuses }));
    return;
  }
  for (const each of byUrgency(statuses)) {
    context.print([headline(each, context.paint)]);
    if (!each.retired) context.print(detailLines(each, context.paint));
  }
}
