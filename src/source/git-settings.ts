// Asks the git program for the user's own settings and logins, so that a remote works here as it does with `git clone`.

import { spawnSync } from "node:child_process";
import { devNull } from "node:os";
import { runProgram } from "../lib/io/exec.ts";

export interface Login {
  username: string;
  password: string;
}

/** As for a clone, the settings of the current folder's repository do not count. A pull request could supply those. */
const OUTSIDE_ANY_REPOSITORY = `--git-dir=${devNull}`;
const HELPER_TIMEOUT_MS = 120_000;

/** Without git, there are no settings. */
function askGit(...args: string[]): string {
  const { status, stdout } = spawnSync("git", [OUTSIDE_ANY_REPOSITORY, ...args], { encoding: "utf8" });
  return status === 0 ? stdout : "";
}

/** Each record is a key, a line break and a value. */
function recordsIn(output: string): [key: string, value: string][] {
  return [...output.matchAll(/([^\n\0]+)\n([^\0]*)\0/g)].map(([, key = "", value = ""]) => [key, value]);
}

/** Applies `url.<base>.insteadOf`. The longest match wins. */
export function rewrittenUrl(url: string): string {
  const [rule] = recordsIn(askGit("config", "-z", "--get-regexp", String.raw`^url\..*\.insteadof$`))
    .filter(([, start]) => url.startsWith(start))
    .sort(([, a], [, b]) => b.length - a.length);
  if (!rule) return url;
  const [key, start] = rule;
  return key.slice("url.".length, -".insteadof".length) + url.slice(start.length);
}

/** The `http.*` settings that apply to a URL, by their keys in lower case. */
export function httpSettings({ origin, pathname }: URL): Map<string, string> {
  return new Map(recordsIn(askGit("config", "-z", "--type=path", "--get-urlmatch", "http", origin + pathname)));
}

export function configuredSshCommand(): string | undefined {
  return askGit("config", "core.sshCommand").trim() || undefined;
}

/** Returns what the user's credential helpers have for a URL. Nobody is prompted. */
export async function storedLogin(
  url: URL,
  { username, env }: { username: string; env: NodeJS.ProcessEnv },
  signal: AbortSignal,
): Promise<Login | undefined> {
  const address = new URL(url);
  address.username = username;
  const { code, stdout } = await runProgram("git", [OUTSIDE_ANY_REPOSITORY, "credential", "fill"], {
    input: `url=${address}\n\n`,
    env: { ...env, GIT_TERMINAL_PROMPT: "0", GCM_INTERACTIVE: "never" },
    timeout: HELPER_TIMEOUT_MS,
    signal,
  });
  const field = (name: string) => new RegExp(`^${name}=(.*)$`, "m").exec(String(stdout))?.[1] ?? "";
  return code === 0 ? { username: field("username"), password: field("password") } : undefined;
}
