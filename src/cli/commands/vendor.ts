// `fleetwright vendor`: stores the remote charts and resources that a working tree uses. No other command downloads.

import { count } from "../../lib/text.ts";
import { VENDOR_FOLDER } from "../../model/remote.ts";
import { publicFinding } from "../../report/findings-json.ts";
import { findingLines, followHint } from "../../report/findings-text.ts";
import type { Style } from "../../report/terminal.ts";
import { readWorkingTree } from "../../source/working-tree.ts";
import { openStore } from "../../vendor/store.ts";
import { type CopyReport, type CopyState, checkVendored, type VendorReport, vendor } from "../../vendor/vendor.ts";
import { type Context, EXIT, type ExitCode, toJson } from "../context.ts";
import type { FollowFlag, FormatFlag } from "../flags.ts";
import { type DownloadFlags, downloaderFor } from "../wiring/downloads.ts";
import { loaderFor } from "../wiring/loader.ts";

export interface VendorFlags extends FormatFlag, FollowFlag, DownloadFlags {
  check?: boolean;
  update?: boolean;
}

const STYLES: Record<CopyState, Style> = {
  ok: "dim",
  downloaded: "green",
  dropped: "green",
  kept: "yellow",
  failed: "red",
  missing: "red",
  altered: "red",
  unused: "red",
};
const PROBLEM_STATES: readonly CopyState[] = ["failed", "missing", "altered", "unused"];
const WIDEST_STATE = "downloaded".length;

export async function vendorRemotes(folder: string, flags: VendorFlags, context: Context): Promise<ExitCode> {
  // A path that is no folder is reported here, before the store tries to use it.
  await readWorkingTree(folder);
  const loader = loaderFor(context, { follow: flags.follow });
  const vendoring = { load: async () => loader.load(await readWorkingTree(folder)), store: openStore(folder) };
  const report = flags.check
    ? await checkVendored(vendoring)
    : await vendor(vendoring, downloaderFor(flags, context), flags.update ?? false);

  const { copies, obstacles } = report;
  if (flags.format === "json") context.print(toJson({ copies, findings: obstacles.map(publicFinding) }));
  else context.print(textOf(report, context));
  const hasProblems = obstacles.length > 0 || copies.some(({ state }) => PROBLEM_STATES.includes(state));
  return hasProblems ? EXIT.problems : EXIT.fine;
}

function textOf(report: VendorReport, { paint }: Context): string[] {
  const lines = report.copies.map(
    (copy) => `${paint(STYLES[copy.state], copy.state.padEnd(WIDEST_STATE))}  ${paint(undefined, describe(copy))}`,
  );
  return [...findingLines(report.obstacles, paint), ...lines, summaryOf(report), ...followHint(report.unfollowed)];
}

function describe({ source, path, resolved, message }: CopyReport): string {
  const what = resolved && !source?.includes(resolved) ? `${source}, at ${resolved}` : (source ?? path);
  return message ? `${what}: ${message}` : what;
}

function summaryOf({ copies, obstacles }: VendorReport): string {
  const inState = (...states: CopyState[]) => copies.filter(({ state }) => states.includes(state)).length;
  if (inState("missing", "altered", "unused") > 0) return `Run fleetwright vendor, and commit ${VENDOR_FOLDER}.`;
  if (inState("failed") > 0) return `${count(inState("failed"), "download")} failed.`;
  if (obstacles.length > 0) {
    return `${count(obstacles.length, "error")} may hide what the repository uses, so no copy counts as unused.`;
  }
  if (inState("downloaded", "dropped") > 0) return `Commit ${VENDOR_FOLDER}.`;
  return copies.length === 0 ? "The repository uses nothing remote." : `${VENDOR_FOLDER} is up to date.`;
}
