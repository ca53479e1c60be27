// Splits the address of a remote resource into a git repository, a folder in it and a revision, as kustomize does.

import { posix } from "node:path";

export interface GitAddress {
  /** As git takes it. */
  repository: string;
  /** From the repository's root. */
  folder: string;
  /** Undefined for the remote's HEAD. */
  ref: string | undefined;
  /** The address cannot be that of a single file. */
  isSurelyGit: boolean;
}

/** Captures all up to the end of the host, in a URL or in the form `git@host:`. No host starts with a dash. */
const HOST = /^((?:https?|ssh):\/\/[^/-][^/]*\/|[a-z][\w.-]*@\w[\w.-]*[:/])(.*)/i;
const BARE_GITHUB = /^github\.com[:/]/i;
/** Each captures the repository and the folder. The first one that matches counts. */
const SPLITS = [/^(.*?_git\/[^/]*)(.*)/, /^(.+?)\/\/(.*)/, /^(.+?\.git)(\/.*|)$/];
const OWNER_AND_NAME = /^([^/]+\/[^/]+)(.*)/;

/** Undefined if it names no repository that `vendor` may fetch, or a folder outside of one. */
export function parseGitAddress(url: string): GitAddress | undefined {
  const [address = "", ...query] = url.replace(/^git::/i, "").split("?");
  const [, host, path = ""] = HOST.exec(address.replace(BARE_GITHUB, "https://github.com/")) ?? [];
  const marked = SPLITS.map((split) => split.exec(path)).find((match) => match !== null);
  const [, name, rest = ""] = marked ?? OWNER_AND_NAME.exec(path) ?? [];
  const folder = posix.join(".", rest).replace(/\/$/, "");
  if (!host || !name || folder.split("/")[0] === "..") return undefined;

  const parameters = new URLSearchParams(query.join("?"));
  return {
    repository: (host.includes("://") ? host : host.replace(/\/$/, ":")) + name,
    folder,
    ref: parameters.get("ref") || parameters.get("version") || undefined,
    isSurelyGit: !isHttpUrl(url) || (marked !== undefined && !/\.(?:ya?ml|json)$/.test(address)),
  };
}

export function isHttpUrl(url: string): boolean {
  return /^https?:\/\//i.test(url);
}
