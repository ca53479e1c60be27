// Opens the status branch for what only reads it, such as `status`, `get` and the web page.

import { rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { compareText } from "../../lib/collections.ts";
import { OperationalError } from "../../lib/errors.ts";
import { makeTemporaryFolder } from "../../lib/io/exec.ts";
import type { Heartbeats } from "../../model/heartbeat.ts";
import type { TargetStatus } from "../../model/status.ts";
import { parseHeartbeats } from "../../publish/heartbeat.ts";
import { parseStatuses } from "../../publish/status-files.ts";
import { originOf, topFolderOf } from "../../source/checkout.ts";
import { openClone } from "../../source/clone.ts";
import type { ConfigBranch } from "../../source/config-branch.ts";
import { openConfigBranch } from "../../source/config-branch.ts";
import type { FileContent } from "../../source/file-content.ts";
import { openStatusBranch } from "../../source/status-branch.ts";
import { type StatusRevision, statusRevisions } from "../../source/status-history.ts";
import { openBundledSchemas } from "../../validate/bundled.ts";
import type { Context } from "../context.ts";
import type { StatusSourceFlags } from "../flags.ts";
import { remoteOf } from "./git.ts";

export interface Reports {
  statuses: TargetStatus[];
  heartbeats: Heartbeats;
  /** The paths of the statuses that were left out. */
  damaged: string[];
}

export interface StatusReader {
  /** As it was given, or the checkout's origin. */
  repo: string;
  isLocal: boolean;
  configBranch: ConfigBranch;
  /** Reads the newest commit. The branch may have no reports yet. An unchanged status is the same object as before. */
  poll(): Promise<Reports>;
  /** Reads the newest commit, says which files are damaged, and fails if there are no reports. */
  read(): Promise<Reports>;
  revisions(): Promise<StatusRevision[]>;
  /** Returns undefined for a damaged file. */
  parse(path: string, text: string): TargetStatus | undefined;
  /** Removes its clones. */
  close(): void;
}

/** Matches a remote that is a path from the checkout's top folder: no colon comes before its first slash. */
const RELATIVE_PATH = /^[^/:]+(?:\/|$)/;

/** The reader has clones of its own, because a daemon may be using the cached ones. They go when `work` ends. */
export async function withStatusReader<Result>(
  given: StatusSourceFlags,
  context: Context,
  work: (reader: StatusReader) => Promise<Result>,
): Promise<Result> {
  const reader = await openStatusReader(given, context);
  try {
    return await work(reader);
  } finally {
    reader.close();
  }
}

export async function openStatusReader(given: StatusSourceFlags, context: Context): Promise<StatusReader> {
  const { signal } = context;
  const flags = { ...given, repo: given.repo || (await originOfCheckout()) };
  const remote = remoteOf(flags, context);
  const parse = statusParser(context);
  const cache = makeTemporaryFolder();
  const cloneAt = (name: string, shallow: boolean) => openClone(remote, join(cache, name), { shallow });
  const statusBranch = openStatusBranch(cloneAt("status.git", true), flags.statusBranch);
  // Only `status --wait` fetches it. That asks which commit descends from which, and so needs the history.
  const configBranch = openConfigBranch(cloneAt("config.git", false), { ...flags, branch: flags.branch, path: "" });

  let lastParsed = new Map<string, { file: FileContent; status: TargetStatus | undefined }>();

  async function poll(): Promise<Reports> {
    const files = await statusBranch.read(signal);
    const parsed = [...files]
      .filter(([path]) => path.startsWith("targets/"))
      .map(([path, file]) => {
        const known = lastParsed.get(path);
        return { path, file, status: known?.file === file ? known.status : parse(path, String(file)) };
      });
    lastParsed = new Map(parsed.map((each) => [each.path, each]));
    return {
      statuses: parsed.flatMap(({ status }) => status ?? []).sort((a, b) => compareText(a.target, b.target)),
      heartbeats: parseHeartbeats(files),
      damaged: parsed.filter(({ status }) => !status).map(({ path }) => path),
    };
  }

  async function read(): Promise<Reports> {
    const reports = await poll();
    for (const path of reports.damaged) {
      context.complain(
        `${path} on branch ${flags.statusBranch} is damaged, so it is left out. Delete it, and sync writes it anew.`,
      );
    }
    if (reports.statuses.length > 0) return reports;
    throw new OperationalError(
      `${remote.address} has no reports on branch ${flags.statusBranch}. Run sync first, or check --status-branch.`,
    );
  }

  const historyClone = cloneAt("history.git", false);
  return {
    repo: flags.repo,
    isLocal: remote.localPath !== undefined,
    configBranch,
    poll,
    read,
    parse,
    revisions: () => historyClone.repairing(() => statusRevisions(historyClone, flags.statusBranch, signal)),
    close: () => rmSync(cache, { recursive: true, force: true }),
  };
}

async function originOfCheckout(): Promise<string> {
  const origin = await originOf(".");
  if (!origin) {
    throw new OperationalError(
      "Give --repo, or run this in a checkout of the config repository that has a remote named origin.",
    );
  }
  return RELATIVE_PATH.test(origin) ? resolve((await topFolderOf(".")) ?? ".", origin) : origin;
}

/** Anyone who may push can edit the branch, so the shape of each status is checked before a report relies on it. */
function statusParser({ packageRoot }: Context): StatusReader["parse"] {
  const { validate } = openBundledSchemas(packageRoot, []).load("status.json");
  return (path, text) => {
    const [status] = parseStatuses(new Map([[path, text]])).values();
    if (!status || validate(status)) return status;
    // A later release may add values, and those do no harm.
    const isMisshapen = validate.errors?.some(({ keyword }) => keyword === "type" || keyword === "required");
    return isMisshapen ? undefined : status;
  };
}
