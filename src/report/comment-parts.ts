// The building blocks of a comment on a pull request. They are compact, so that a plan fits one screen.

import { shortRevision } from "../lib/text.ts";
import { code, EMPTY, joined, link, type Markdown, md, moreInJson, text } from "./markdown.ts";

/** Each returns undefined if the repository has no web pages. */
export interface Links {
  source(file: string, line: number): string | undefined;
  commit(revision: string): string | undefined;
}

export const NO_LINKS: Links = { source: () => undefined, commit: () => undefined };

export function commitLabel(revision: string, links: Links): Markdown {
  const label = code(shortRevision(revision));
  const url = links.commit(revision);
  return url ? link(label, url) : label;
}

/** Puts a small heading above the content. If there is no content, the result is empty. */
export function part(title: string, ...content: readonly Markdown[]): Markdown {
  const body = joined(content, "\n\n");
  return body === EMPTY ? EMPTY : md`### ${text(title)}\n\n${body}`;
}

export function bulletList(items: readonly Markdown[], mostRows: number): Markdown {
  const lines = items.slice(0, mostRows).map((item) => md`- ${item}`);
  if (items.length > mostRows) lines.push(md`- ${moreInJson(items.length - mostRows)}`);
  return joined(lines, "\n");
}

/** Puts the items that are not empty on one line. */
export function inline(items: readonly Markdown[], separator: Markdown): Markdown {
  const [first = EMPTY, ...others] = items.filter((item) => item !== EMPTY);
  return others.reduce((line, item) => md`${line}${separator}${item}`, first);
}
