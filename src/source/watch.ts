// Watches a repository on this machine for new commits, or a working tree for edits.

import { relative, resolve } from "node:path";
import { type FileWatch, watchFolder } from "../lib/io/file-watch.ts";
import { runGit } from "./git-program.ts";
import { ignoredPaths } from "./working-tree.ts";

/** Matches the git folder itself, and the paths in it that change when a branch moves. */
const REF_FILES = /^(?:$|HEAD$|packed-refs$|reftable|refs$|refs\/heads)/;

/** Calls back when a branch of a local repository moves, other than the status branch. */
export async function watchBranches(repository: string, statusBranch: string, handlers: FileWatch) {
  const output = await runGit(["-C", repository, "rev-parse", "--git-common-dir"]);
  const gitdir = resolve(repository, String(output).trim());
  function ignores(path: string): boolean {
    // git updates a ref by writing `<ref>.lock` and then renaming that file.
    const name = relative(gitdir, path).replace(/\.lock$/, "");
    return !REF_FILES.test(name) || name === `refs/heads/${statusBranch}`;
  }
  return watchFolder(gitdir, { ...handlers, ignores });
}

/** Calls back when a file changes, unless git ignored that file when the watch began. */
export async function watchWorkingTree(root: string, handlers: FileWatch) {
  const ignored = await ignoredPaths(root);
  function ignores(path: string): boolean {
    const name = relative(root, path);
    if (name === "") return false;
    return name === ".git" || ignored.has(name);
  }
  return watchFolder(root, { ...handlers, ignores });
}
