// Loads what a change is compared with: the base, and with `--status` the commits that were last applied.

import type { JudgeChange } from "../../desired/findings.ts";
import type { DesiredFleet } from "../../desired/fleet.ts";
import type { Loader } from "../../desired/load.ts";
import { OperationalError } from "../../lib/errors.ts";
import { quote } from "../../lib/text.ts";
import type { TargetStatus } from "../../model/status.ts";
import { parseStatuses } from "../../publish/status-files.ts";
import { judgeFromApplied } from "../../reconcile/offline-blame.ts";
import { commitsNamedBy, isWellFormed, type ReportedCommit, type Reports } from "../../reconcile/offline-reports.ts";
import { readBaseRevision } from "../../source/base-revision.ts";
import { commitOf, descendsFrom, mergeBase, prefixOf, rootOfCheckout, statusCommit } from "../../source/checkout.ts";
import type { FollowFlag } from "../flags.ts";

export interface PastFlags extends FollowFlag {
  base: string;
  status?: string | undefined;
}

interface LoadedPast {
  base: DesiredFleet;
  reports?: Reports;
  judgeChange?: JudgeChange;
}

const STATUS_FILE = /^targets\/[^/]+\/status\.json$/;
const MANIFEST_FILE = /^[^.].*\.ya?ml$/;

/** Everything is read from the checkout's own git objects. */
export async function loadPast(loader: Loader, folder: string, flags: PastFlags): Promise<LoadedPast> {
  const baseRevision = await mergeBase(folder, flags.base);
  const base = await loader.load(await readBaseRevision(folder, baseRevision));
  const ref = flags.status;
  if (ref === undefined) return { base };

  async function loadCommit(commit: string): Promise<ReportedCommit> {
    if (commit === baseRevision) return base;
    if (!(await commitOf(folder, commit))) return "missing";
    // Compared with such a commit, this branch would seem to undo what others have merged since it began.
    if (await descendsFrom(folder, commit, baseRevision)) return "later";
    return loader.load(await readBaseRevision(folder, commit), { previous: base });
  }

  const revision = await statusCommit(folder, ref);
  const statuses = await readStatuses(folder, ref, revision);
  const commits = new Map<string, ReportedCommit>();
  for (const commit of new Set([...statuses.values()].flatMap(commitsNamedBy)))
    commits.set(commit, await loadCommit(commit));
  const reports = { ref, revision, statuses, commits };
  return { base, reports, judgeChange: judgeFromApplied({ loader, base, reports }) };
}

/** One branch may serve several fleets of a repository. This returns the statuses of the fleet in `folder`. */
async function readStatuses(folder: string, ref: string, revision: string): Promise<Map<string, TargetStatus>> {
  const snapshot = await readBaseRevision(await rootOfCheckout(folder), revision);
  const files = new Map<string, string>();
  for (const [path, entry] of snapshot) {
    if (entry.type === "file" && STATUS_FILE.test(path))
      files.set(path, Buffer.from((await entry.read()) ?? []).toString());
  }
  if (files.size === 0 && [...snapshot.keys()].some((path) => MANIFEST_FILE.test(path))) {
    throw new OperationalError(
      `${quote(ref)} holds manifests and no status. Give --status the status branch, such as origin/fleet-status.`,
    );
  }
  const ourPath = (await prefixOf(folder)).replace(/\/$/, "");
  return new Map([...parseStatuses(files)].filter(([, status]) => status.path === ourPath && isWellFormed(status)));
}
