// Decides whether a URL and a revision in an entry point mean the repository and the branch that we read.

import type { Fleet } from "../model/fleet.ts";

export const OTHER_REVISION_FIX = "If that is the branch that fleetwright reads, set spec.branch in fleetwright.yaml.";

const USUAL_BRANCHES = ["main", "master"];

/** Equal for all ways of writing one repository: it drops the scheme, the user, the port and `.git`. */
export function repositoryKey(url: string): string {
  const hasScheme = url.includes("://");
  const address = url
    .trim()
    .replace(/^[\w+]+:\/\//, "")
    .replace(/^[^/]*@/, "");
  return address
    .replace(hasScheme ? /:\d+(?=\/)/ : /:\/?/, hasScheme ? "" : "/")
    .replace(/(?:\.git)?\/*$/, "")
    .toLowerCase();
}

export function isListedRepository({ repository }: Pick<Fleet, "repository">, url: string): boolean {
  return repository.some((listed) => repositoryKey(listed) === repositoryKey(url));
}

/** An empty revision and HEAD stand for the default branch. */
export function isOurBranch(revision: string, branch: string | undefined): boolean {
  const name = revision.replace(/^refs\/heads\//, "");
  return name === "" || name === "HEAD" || (branch ? [branch] : USUAL_BRANCHES).includes(name);
}
