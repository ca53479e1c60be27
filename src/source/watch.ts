import { relative, resolve } from "node:path";
import { type FileWatch, watchFolder } from "../lib/io/file-watch.ts";
import { runGit } from "./git-program.ts";
import { ignoredPaths } from "./working-tree.ts";

const REF_FILES = /^(?:$|HEAD$|packed-refs$|reftable|refs$|refs\/heads)/;

/** Calls back when a branch of a local repository moves, other than the status branch. */
export async function watchBranches(repository: string, statusBranch: string, handlers: FileWatch) {
  const gitdir = resolve(repository, String(await runGit(["-C", repository, "rev-parse", "--git-common-dir"])).trim());
  function ignores(path: string): boolean {
    const inner = relative(gitdir, path).replace(/\.lock$/, "");
    return !REF_FILES.test(inner) || inner === `refs/heads/${statusBranch}`;
  }
  return watchFolder(gitdir, { ...handlers, ignores });
}

export async function watchWorkingTree(root: string, handlers: FileWatch) {
  const ignored = await ignoredPaths(root);
  function ignores(path: string): boolean {
    const inner = relative(root, path);
    return inner === ".git" || (inner !== "" && ignored.has(inner));
  }
  return watchFolder(root, { ...handlers, ignores });
}
