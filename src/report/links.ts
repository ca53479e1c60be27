// Works out a repository's web address from its git remote, and builds links to its files and commits.

import { encodePath } from "./escapes.ts";

export const FORGES = ["github", "gitlab", "gitea"] as const;

export type ForgeKind = (typeof FORGES)[number];

/** A repository on a forge. Forgejo counts as Gitea. */
export interface Site {
  /** The repository's web page, without credentials or `.git`. */
  web: URL;
  kind: ForgeKind | undefined;
}

/** If the user does not name the forge, it is guessed from the host name. The first match wins. */
const FORGE_HOSTS: readonly { hostname: RegExp; kind: ForgeKind }[] = [
  { hostname: /\bgithub\b|\.ghe\.com$/, kind: "github" },
  { hostname: /\bgitlab\b/, kind: "gitlab" },
  { hostname: /\b(?:gitea|forgejo|codeberg)\b/, kind: "gitea" },
];

/** Matches `ssh://user@host:port/`, where the user and the port are optional. It captures the host. */
const SSH_URL_START = /^(?:ssh|git\+ssh|ssh\+git):\/\/(?:[^/]+@)?([^:/]+)(?::\d*)?\//;
/** Matches git's short form `user@host:`, where the user is optional, but not `scheme://`. It captures the host. */
const SCP_STYLE_START = /^(?:[^/:]+@)?([^/:]+):(?!\/\/)\/?/;
const HTTP_URL_START = /^https?:\/\//i;
/** Matches an optional `.git` and any slashes at the end of a path. */
const GIT_SUFFIX = /(?:\.git)?\/*$/;
const COMMIT_ID = /^[\da-f]{40}$/;

/** Returns undefined for a local path. For an SSH remote, it assumes that the web pages are on the same host. */
export function siteOf(remote: string, kind?: ForgeKind): Site | undefined {
  const sshStart = SSH_URL_START.test(remote) ? SSH_URL_START : SCP_STYLE_START;
  const address = remote.replace(sshStart, "https://$1/");
  if (!HTTP_URL_START.test(address) || !URL.canParse(address)) return undefined;
  const { origin, pathname, hostname } = new URL(address);
  return {
    web: new URL(origin + pathname.replace(GIT_SUFFIX, "")),
    kind: kind ?? FORGE_HOSTS.find((forge) => forge.hostname.test(hostname))?.kind,
  };
}

/** Returns the URL of the page that shows a file. `revision` is a commit id or the name of a branch. */
export function fileUrl({ web, kind }: Site, revision: string, path: string): string {
  return `${web}/${fileRoute(kind, revision)}/${encodePath(`${revision}/${path}`)}`;
}

/** Returns the URL of the page that shows a commit. */
export function commitUrl({ web, kind }: Site, revision: string): string {
  return `${web}/${kind === "gitlab" ? "-/commit" : "commit"}/${encodePath(revision)}`;
}

function fileRoute(kind: ForgeKind | undefined, revision: string): string {
  if (kind === "gitlab") return "-/blob";
  if (kind === "gitea") return COMMIT_ID.test(revision) ? "src/commit" : "src/branch";
  // This is GitHub's route. An unknown forge gets it too, because the other forges redirect from it.
  return "blob";
}
