// `fleetwright status`: prints what the status branch says, or waits until a commit is applied.

import { awaitRevision } from "../../publish/wait.ts";
import { stoppedDaemons, stoppedWarning } from "../../report/heartbeats.ts";
import { detailLines, headline } from "../../report/status-text.ts";
import { byUrgency, needsAttention } from "../../report/tally.ts";
import { type Context, EXIT, type ExitCode, toJson } from "../context.ts";
import type { FormatFlag, StatusSourceFlags } from "../flags.ts";
import { type Reports, type StatusReader, withStatusReader } from "../wiring/status-reader.ts";

export interface StatusFlags extends StatusSourceFlags, FormatFlag {
  wait?: string;
  timeout: number;
}

export function status(flags: StatusFlags, context: Context): Promise<ExitCode> {
  return withStatusReader(flags, context, async (reader) => {
    const { reports, isFine } = flags.wait ? await waitFor(flags.wait, flags, reader, context) : await look(reader);
    const { statuses, heartbeats } = reports;
    const now = context.clock.now();
    const stopped = stoppedDaemons(statuses, heartbeats, now);
    if (flags.format === "json") {
      context.print(toJson({ ...(stopped.length > 0 && { stopped }), targets: statuses }));
    } else {
      context.print(stopped.map((daemon) => context.paint("red", stoppedWarning(daemon, now))));
      for (const each of byUrgency(statuses)) {
        context.print([headline(each, context.paint), ...(each.retired ? [] : detailLines(each, context.paint))]);
      }
    }
    return isFine && stopped.length === 0 ? EXIT.fine : EXIT.problems;
  });
}

async function look(reader: StatusReader): Promise<{ reports: Reports; isFine: boolean }> {
  const reports = await reader.read();
  return { reports, isFine: !reports.statuses.some(needsAttention) };
}

async function waitFor(revision: string, { timeout }: StatusFlags, reader: StatusReader, context: Context) {
  let reports: Reports = { statuses: [], heartbeats: {}, damaged: [] };
  async function read() {
    reports = await reader.poll();
    return reports.statuses;
  }
  const { signal } = context;
  const { verdict } = await awaitRevision({ branch: reader.configBranch, read, revision, timeoutMs: timeout, signal });
  if (verdict === "timeout") context.complain(`${revision} was not applied and ready when --timeout had passed.`);
  return { reports, isFine: verdict === "ready" };
}
