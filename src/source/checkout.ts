// Asks the git program about the user's own checkout: its merge base, its HEAD and its origin.

import { OperationalError } from "../lib/errors.ts";
import { quote, shellWord } from "../lib/text.ts";
import { runGit } from "./git-program.ts";

/** Matches the `~1` of `main~1`, or the `^` of `HEAD^`, and all that follows it. */
const ANCESTRY_SUFFIX = /[~^].*/s;
/** Captures the blob's id from a line of `git ls-tree` that lists a status.json. */
const STATUS_BLOB = /^\d+ blob (\w+)\t.*\/status\.json$/gm;
const FULL_COMMIT_ID = /^[\da-f]{40}$/;

/** Returns what a git command prints, or undefined if it fails. */
async function tryGit(folder: string, ...args: readonly string[]): Promise<string | undefined> {
  try {
    const output = await runGit(["-C", folder, ...args]);
    return String(output).trim();
  } catch {
    return undefined;
  }
}

/**
 * Returns the commit at which HEAD branched off from `base`. Comparing with the tip of `base` instead would make
 * other people's newer commits look as if this branch undid them.
 */
export async function mergeBase(folder: string, base: string): Promise<string> {
  const found = await tryGit(folder, "merge-base", "--end-of-options", base, "HEAD");
  if (found) return found;
  const isShallow = (await tryGit(folder, "rev-parse", "--is-shallow-repository")) === "true";
  const baseTree = await tryGit(folder, "rev-parse", "--verify", "--end-of-options", `${base}^{tree}`);
  const remotes = await remotesOf(folder);
  const fetchMayHelp = isShallow || (!baseTree && remotes.length > 0);
  // Two histories that have no commit in common are compared directly.
  if (!fetchMayHelp) return base;
  const problem = baseTree
    ? `This checkout is too shallow to show where it left ${quote(base)}`
    : `This checkout does not have the base revision ${quote(base)}`;
  throw new OperationalError(`${problem}. Run: ${fetchCommand(base, remotes, isShallow)}`);
}

async function remotesOf(folder: string): Promise<string[]> {
  return (await tryGit(folder, "remote"))?.split("\n").filter(Boolean) ?? [];
}

/** Returns the command with which the user can fetch the missing history. */
function fetchCommand(base: string, remotes: readonly string[], isShallow: boolean): string {
  const name = base.replace(ANCESTRY_SUFFIX, "");
  const remote = remotes.find((each) => name.startsWith(`${each}/`));
  const words = ["git", "fetch"];
  if (isShallow) words.push("--unshallow");
  words.push(remote ?? remotes[0] ?? "origin");
  if (name !== "HEAD") words.push(refspecFor(name, remote));
  return words.map(shellWord).join(" ");
}

/** `remote` is given if the name is that of a remote-tracking branch, such as `origin/main`. */
function refspecFor(name: string, remote: string | undefined): string {
  if (FULL_COMMIT_ID.test(name)) return name;
  if (!remote) return `+refs/heads/${name}:refs/heads/${name}`;
  const branch = name.slice(remote.length + 1);
  return `+refs/heads/${branch}:refs/remotes/${name}`;
}

/** Returns the id of the commit that a revision names, or undefined if the checkout lacks it. */
export function commitOf(folder: string, revision: string): Promise<string | undefined> {
  return tryGit(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`);
}

/** Returns the commit of the status branch. If the checkout lacks it, the error says what to fetch. */
export async function statusCommit(folder: string, ref: string): Promise<string> {
  const found = await commitOf(folder, ref);
  if (found) return found;
  const remotes = await remotesOf(folder);
  const advice =
    remotes.length > 0
      ? `Run: ${fetchCommand(ref, remotes, false)}`
      : "It has no remote to fetch it from: name a local branch.";
  throw new OperationalError(
    `This checkout does not have the status branch ${quote(ref)}. If nothing has been synced yet, leave out --status. ${advice}`,
  );
}

/** Whether `commit` has `ancestor` in its history, or is that commit. */
export async function descendsFrom(folder: string, commit: string, ancestor: string): Promise<boolean> {
  return (await tryGit(folder, "merge-base", "--is-ancestor", "--end-of-options", ancestor, commit)) !== undefined;
}

/** Returns the checkout's top folder. Outside git, that is `folder` itself. */
export async function rootOfCheckout(folder: string): Promise<string> {
  return (await topFolderOf(folder)) ?? folder;
}

/** Returns the folder's path from the repository's root, ending in "/". It is empty for the root, and outside git. */
export async function prefixOf(folder: string): Promise<string> {
  return (await tryGit(folder, "rev-parse", "--show-prefix")) ?? "";
}

/** Returns the id of the commit that is checked out, or undefined if there is none. */
export function headOf(folder: string): Promise<string | undefined> {
  return tryGit(folder, "rev-parse", "HEAD");
}

/** Returns the checkout's top folder, or undefined outside git. */
export function topFolderOf(folder: string): Promise<string | undefined> {
  return tryGit(folder, "rev-parse", "--show-toplevel");
}

/** Returns the text of each status.json on `origin`'s status branch, as it was last fetched. It uses no network. */
export async function fetchedStatusTexts(folder: string, branch: string): Promise<string[]> {
  const ref = `refs/remotes/origin/${branch}`;
  const listing = (await tryGit(folder, "ls-tree", "-r", "--full-tree", ref, "targets")) ?? "";
  const texts: string[] = [];
  for (const [, blob = ""] of listing.matchAll(STATUS_BLOB)) {
    texts.push((await tryGit(folder, "cat-file", "blob", blob)) ?? "");
  }
  return texts;
}

/** Returns the URL of the remote `origin`, or undefined if there is none. */
export function originOf(folder: string): Promise<string | undefined> {
  return tryGit(folder, "remote", "get-url", "origin");
}
