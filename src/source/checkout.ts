// Questions to the user's own checkout.

import { OperationalError } from "../lib/errors.ts";
import { quote, shellWord } from "../lib/text.ts";
import { runGit } from "./git-program.ts";

async function ask(folder: string, ...args: readonly string[]): Promise<string | undefined> {
  return runGit(["-C", folder, ...args]).then(
    (output) => String(output).trim(),
    () => undefined,
  );
}

/** Where the work branched off: comparing with the base's tip would show other people's commits as being undone. */
export async function mergeBase(folder: string, revision: string): Promise<string> {
  const found = await ask(folder, "merge-base", "--end-of-options", revision, "HEAD");
  if (found) return found;
  const isShallow = (await ask(folder, "rev-parse", "--is-shallow-repository")) === "true";
  const exists = await ask(folder, "rev-parse", "--verify", "--end-of-options", `${revision}^{tree}`);
  const remotes = (await ask(folder, "remote"))?.split("\n").filter(Boolean) ?? [];
  // Histories that have nothing in common are compared as they are.
  if (!isShallow && (exists || remotes.length === 0)) return revision;
  const problem = exists
    ? `This checkout is too shallow to show where it left ${quote(revision)}`
    : `This checkout does not have the base revision ${quote(revision)}`;
  throw new OperationalError(`${problem}. Run: ${fetchCommand(revision, remotes, isShallow)}`);
}

function fetchCommand(revision: string, remotes: readonly string[], isShallow: boolean): string {
  const name = revision.replace(/[~^].*/s, "");
  const remote = remotes.find((each) => name.startsWith(`${each}/`));
  const branch = remote ? name.slice(remote.length + 1) : name;
  const refspec = /^[\da-f]{40}$/.test(name)
    ? [name]
    : [`+refs/heads/${branch}:refs/${remote ? "remotes" : "heads"}/${name}`];
  const words = [
    "git",
    "fetch",
    ...(isShallow ? ["--unshallow"] : []),
    remote ?? remotes[0] ?? "origin",
    ...(name === "HEAD" ? [] : refspec),
  ];
  return words.map(shellWord).join(" ");
}

/** The folder's path from the repository's root, ending in "/"; empty for the root, and outside git. */
export async function prefixOf(folder: string): Promise<string> {
  return (await ask(folder, "rev-parse", "--show-prefix")) ?? "";
}

export function headOf(folder: string): Promise<string | undefined> {
  return ask(folder, "rev-parse", "HEAD");
}

export function originOf(folder: string): Promise<string | undefined> {
  return ask(folder, "remote", "get-url", "origin");
}
