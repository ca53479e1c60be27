import { encodePath } from "./escapes.ts";

export const FORGES = ["github", "gitlab", "gitea"] as const;

export type ForgeKind = (typeof FORGES)[number];

/** A repository on a forge. Forgejo counts as Gitea. */
export interface Site {
  /** Its page, without credentials or `.git`. */
  web: URL;
  kind: ForgeKind | undefined;
}

const HOSTS: readonly [RegExp, ForgeKind][] = [
  [/\bgithub\b|\.ghe\.com$/, "github"],
  [/\bgitlab\b/, "gitlab"],
  [/\b(?:gitea|forgejo|codeberg)\b/, "gitea"],
];

/** Undefined for a local path. An SSH remote is taken to have its pages on the same host. */
export function siteOf(remote: string, kind?: ForgeKind): Site | undefined {
  const address = remote.replace(
    /^(?:ssh:\/\/(?:[^@/]+@)?([^:/]+)(?::\d+)?\/|(?:[^@/:]+@)?([^/:]+):(?!\/\/)\/?)/,
    "https://$1$2/",
  );
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) return undefined;
  const { origin, pathname, hostname } = new URL(address);
  return {
    web: new URL(origin + pathname.replace(/(?:\.git)?\/*$/, "")),
    kind: kind ?? HOSTS.find(([pattern]) => pattern.test(hostname))?.[1],
  };
}

/** Where the forge is unknown, GitHub's form: the others redirect from it. */
export function fileUrl({ web, kind }: Site, revision: string, path: string): string {
  const gitea = /^[\da-f]{40}$/.test(revision) ? "src/commit" : "src/branch";
  return `${web}/${{ github: "blob", gitlab: "-/blob", gitea }[kind ?? "github"]}/${encodePath(`${revision}/${path}`)}`;
}
