// Renders what the front page and the targets' pages have in common: commits, lists of concerns, and the footer.

import { memoized } from "../lib/collections.ts";
import { shorten, shortRevision } from "../lib/text.ts";
import type { CommitInfo } from "../model/rollout.ts";
import type { TargetStatus } from "../model/status.ts";
import { adviceOn, leadOf, sentences } from "./concern-text.ts";
import type { Concern } from "./concerns.ts";
import { encodePath } from "./escapes.ts";
import { commitUrl, type Site } from "./links.ts";
import { code, EMPTY, joined, link, type Markdown, md, prose, text } from "./markdown.ts";
import { namesIn, withShortIds } from "./names.ts";
import { readableTime } from "./times.ts";

/** Renders a commit's id as a link. */
export type CommitLinker = (revision: string) => Markdown;

const LONGEST_CAUSE = 300;
const FOOTER = md`<sub>Written by fleetwright. Changes to this branch are overwritten; the configuration lives on another.</sub>`;

export function page(...blocks: readonly Markdown[]): string {
  return `${joined([...blocks, FOOTER], "\n\n")}\n`;
}

/**
 * Without the forge's address, links are relative, as GitHub reads them from a page that is `depth` folders down.
 * The same arguments give the same function, so what is rendered with it can be `memoized`.
 */
export function commitLinker(site: Site | undefined, depth: number): CommitLinker {
  return site ? linkerOn(site) : relativeLinker(depth);
}

const linkerOn = memoized((site: Site) => linker((revision) => commitUrl(site, revision)));
const relativeLinker = memoized(
  (depth: number) => linker((revision) => `${"../".repeat(depth + 2)}commit/${encodePath(revision)}`),
  new Map(),
);

function linker(urlOf: (revision: string) => string): CommitLinker {
  return (revision) => link(code(shortRevision(revision)), urlOf(revision));
}

/** Renders text such as "1a2b3c4 by Ana". */
export function commitWithAuthor({ revision, author }: CommitInfo, linkTo: CommitLinker): Markdown {
  return author ? md`${linkTo(revision)} by ${text(author)}` : linkTo(revision);
}

/** Renders text such as "1a2b3c4 by Ana (Upgrade the stores)". */
export function commitInFull(commit: CommitInfo, linkTo: CommitLinker): Markdown {
  const subject = commit.subject ? md` (${text(commit.subject)})` : EMPTY;
  return md`${commitWithAuthor(commit, linkTo)}${subject}`;
}

/** Renders each concern as one line: what has happened, its cause, and what to do. */
export function concernLines(concerns: readonly Concern[], status: TargetStatus, linkTo: CommitLinker): Markdown[] {
  const names = namesIn([status]);
  return concerns.map((concern) => {
    const { since, commit, cause } = concern;
    const when = since ? md` (since ${text(readableTime(since))})` : EMPTY;
    const which = commit ? md` at ${commitInFull(commit, linkTo)}` : EMPTY;
    const lead = md`**${text(leadOf(concern, names))}**${which}${when}`;
    const explanation = prose(sentences(shorten(withShortIds(cause, concern.subjects[0] ?? ""), LONGEST_CAUSE)));
    return joined([cause ? md`${lead}:` : md`${lead}.`, explanation, prose(adviceOn(concern, status))], " ");
  });
}
