// Walks the commits of the status branch, and finds those that changed a target's status.json.
// It runs the git program, which reads thousands of versions of one file many times faster than isomorphic-git.

import { messageOf, OperationalError } from "../lib/errors.ts";
import { type Git, readBlobs } from "./cat-file.ts";
import type { Clone } from "./clone-folder.ts";
import { runGit } from "./git-program.ts";

export interface StatusRevision {
  commit: string;
  time: Date;
  /** The status files that differ from the parent commit's. A file is read only when it is asked for. */
  changed: { target: string; path: string; read(): Promise<string> }[];
}

/** Captures the new blob's id, the path and the target's name from a line of `git diff-tree`. */
const CHANGED_STATUS = /^:\d+ 100\d+ \w+ (\w+) [AMT]\t(targets\/([^/]+)\/status\.json)$/;
/** Few enough that even statuses of several megabytes fit in memory. */
const BLOBS_PER_CALL = 50;

/** Returns the newest commit first, and follows first parents. The result is empty if there is no such branch. */
export async function statusRevisions(clone: Clone, branch: string, signal: AbortSignal): Promise<StatusRevision[]> {
  const advertised = (await clone.branches(signal)).tips.get(branch);
  if (!advertised) return [];
  const tip = await clone.fetch(branch, advertised, signal);
  const git: Git = (args, inputLines) =>
    runGit(["--git-dir", clone.store().gitdir, ...args], {
      input: inputLines && `${inputLines.join("\n")}\n`,
      signal,
    }).catch((cause) => {
      throw new OperationalError(`Cannot read the history of branch ${branch}: ${messageOf(cause)}.`, { cause });
    });

  const revisions = new Map<string, StatusRevision>();
  for (const line of linesOf(await git(["rev-list", "--first-parent", "--timestamp", tip]))) {
    const [seconds, commit = ""] = line.split(" ");
    revisions.set(commit, { commit, time: new Date(Number(seconds) * 1000), changed: [] });
  }

  // Naming each commit's parent keeps git from skipping merges.
  const commits = [...revisions.keys()];
  const pairs = commits.map((_, index) => commits.slice(index, index + 2).join(" "));
  const differences = await git(["diff-tree", "--stdin", "--root", "-r", "--no-renames"], pairs);
  const blobs: string[] = [];
  const readBlob = blobReader(git, blobs);
  let current: StatusRevision | undefined;
  for (const line of linesOf(differences)) {
    current = revisions.get(line) ?? current;
    const [, blob, path, target] = CHANGED_STATUS.exec(line) ?? [];
    if (!blob || !path || !target) continue;
    const index = blobs.push(blob) - 1;
    current?.changed.push({ target, path, read: () => readBlob(index) });
  }
  return [...revisions.values()];
}

function linesOf(output: Buffer): string[] {
  return String(output).split("\n").filter(Boolean);
}

/** Reads a blob by its place in the list. It reads ahead, because callers go through the list in order. */
function blobReader(git: Git, blobs: readonly string[]): (index: number) => Promise<string> {
  let batch = { start: 0, contents: [] as Buffer[] };
  return async (index) => {
    if (!batch.contents[index - batch.start]) {
      batch = { start: index, contents: await readBlobs(git, blobs.slice(index, index + BLOBS_PER_CALL)) };
    }
    return String(batch.contents[index - batch.start] ?? "");
  };
}
