// Lists an Application's sources, and decides whether they are in this repository.

import { type Json, listAt, objectAt, type Path, stringAt } from "../../lib/json.ts";
import { FOLLOWING } from "../../manifest/follow-rules.ts";
import type { FollowContext, Left } from "../../manifest/follower.ts";
import { isListedRepository, isOurBranch, OTHER_REVISION_FIX, repositoryKey } from "../../manifest/repository-url.ts";
import { fromRoot } from "../../manifest/selection.ts";
import type { Document } from "../../model/document.ts";
import { type Finding, finding, type Location } from "../../model/finding.ts";
import { showableUrl } from "../../model/remote.ts";

/** A part of an Application or an ApplicationSet that names a repository. */
export interface ArgoSource {
  value: Json;
  /** Where the entry point has it. */
  path: Path;
}

/** `sources` wins over `source`. */
export function sourcesOf(application: Json): ArgoSource[] {
  const several = listAt(application, "spec", "sources").map((value, index) => ({
    value,
    path: ["spec", "sources", index],
  }));
  const single = objectAt(application, "spec", "source");
  if (several.length > 0 || Object.keys(single).length === 0) return several;
  return [{ value: single, path: ["spec", "source"] }];
}

/** `paths` are what is asked of that repository, and `at` is where the revision is written. */
interface Asked {
  url: string;
  revision: string;
  paths: readonly string[];
  at(): Location;
}

/** Without `spec.repository`, a URL is ours once any path that is asked of it exists here. */
export function whyForeign({ url, revision, paths, at }: Asked, context: FollowContext): Left | undefined {
  const { fleet, repository, ownSources } = context;
  // Every repository has a root folder, so that proves nothing.
  const existsHere = paths.map(fromRoot).some((path) => path !== "." && repository.select(path).length > 0);
  if (existsHere) ownSources.add(repositoryKey(url));
  const isOurs = fleet.repository.length > 0 ? isListedRepository(fleet, url) : ownSources.has(repositoryKey(url));
  if (!isOurs) return { because: `${showableUrl(url) || "its source"} is not known to be this repository` };
  if (!isOurBranch(revision, fleet.branch))
    return { because: `it reads the revision ${revision}, and not this branch`, at: at(), fix: OTHER_REVISION_FIX };
  return undefined;
}

/** A repository has one URL, so a second one that passes for ours may have its path here only by chance. */
export function doubtfulSources(entry: Document, { fleet, ownSources }: FollowContext): Finding[] {
  const [first] = ownSources;
  return sourcesOf(entry.value).flatMap(({ value, path }) => {
    const url = stringAt(value, "repoURL") ?? "";
    if (fleet.repository.length > 0 || stringAt(value, "chart") || repositoryKey(url) === first) return [];
    const message = `${showableUrl(url)} is taken for this repository only because its path exists here, and so is ${first}`;
    return [finding(FOLLOWING.doubtfulSource, { at: entry.locate([...path, "repoURL"]), message })];
  });
}
