// What the web page links to: its own page of a unit, and a commit or a line on the forge.

import { posix } from "node:path";
import { memoized } from "../lib/collections.ts";
import type { CommitInfo } from "../model/rollout.ts";
import type { SourceLine, TargetStatus, UnitStatus } from "../model/status.ts";
import { commitUrl, fileUrl, type Site } from "../report/links.ts";

export interface UnitLink {
  target: string;
  id: string;
  label: string;
}

/** Neither has a `url` if the repository has no web address. */
export type CommitLink = CommitInfo & { url?: string };
export type SourceLink = SourceLine & { url?: string };

/** All that a view is made from. */
export interface Fleet {
  statuses: readonly TargetStatus[];
  site: Site | undefined;
}

export function commitLink({ revision, subject, author, committedAt }: CommitInfo, { site }: Fleet): CommitLink {
  return {
    revision,
    ...(subject && { subject }),
    ...(author && { author }),
    ...(committedAt && { committedAt }),
    ...(site && { url: commitUrl(site, revision) }),
  };
}

export function sourceLink(
  { file, line }: SourceLine,
  { path, revision }: Pick<TargetStatus, "path" | "revision">,
  { site }: Fleet,
): SourceLink {
  return { file, line, ...(site && { url: `${fileUrl(site, revision, posix.join(path, file))}#L${line}` }) };
}

/** Nothing watches a retired target, so what it holds is not shown. */
export function activeIn({ statuses }: Fleet): TargetStatus[] {
  return statuses.filter(({ retired }) => !retired);
}

const indexOf = memoized((units: readonly UnitStatus[]) => new Map(units.map((unit) => [unit.name, unit])));

export function unitIn({ units }: TargetStatus, id: string): UnitStatus | undefined {
  return indexOf(units).get(id);
}
