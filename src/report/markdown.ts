// Builds Markdown in such a way that text from a repository or a cluster cannot add markup, links or mentions.

import { encodePath, escapeXml } from "./escapes.ts";
import { printable } from "./terminal.ts";

/** Markdown that is safe to publish. Only this file creates the type, so the compiler refuses unescaped text. */
export type Markdown = string & { readonly safe: unique symbol };

export interface DiffLine {
  sign: "+" | "-" | "#";
  content: string;
}

/** `joined`, `section` and `folded` leave out empty Markdown. */
export const EMPTY = "" as Markdown;

const MOST_ROWS = 200;

/**
 * Matches what a forge turns into a link, a mention or an emoji: `://`, `www.`, `@`, `#1`, `GH-1`, `!1`, `%1` and `:name:`.
 * Forges do that after they resolve backslash escapes, so only a code span prevents it.
 */
const AUTO_LINKED = /:\/\/|www\.|@|(?:[#!%&$]|\bGH-)\d|:[\w+-]+:/i;
/** Matches a space or a pipe. It captures the match, so that `split` keeps it. */
const WORD_SEPARATOR = /([ |])/;
const MARKUP_CHARACTERS = /[\\`*_[\]<>&|~$#]/g;
/** Most text has only letters, digits and the simplest punctuation, and so needs no escaping. This matches all other. */
const NEEDS_CARE = /[^a-z\d ,./()-]|www\.|GH-/i;
const BACKTICK_RUNS = /`+/g;
/** Matches a phrase in backticks that is not part of a longer word. It captures the text between the backticks. */
const CODE_SPAN = /(?<=^| )`([^`]+)`(?=[ .,]|$)/;
/** Matches everything but letters, digits, underscores, spaces and simple punctuation. */
const UNSAFE_IN_ALT_TEXT = /[^\w ,.-]/g;

/** Escapes plain text, so that no forge reads any of it as markup. */
export function text(plain: string): Markdown {
  if (!NEEDS_CARE.test(plain)) return plain as Markdown;
  const words = printable(plain).split(WORD_SEPARATOR);
  return words.map(escapeWord).join("") as Markdown;
}

function escapeWord(word: string): string {
  if (AUTO_LINKED.test(word)) return code(word);
  return word.replace(MARKUP_CHARACTERS, "\\$&");
}

/** Returns a code span. Content that a code span cannot hold safely is returned as escaped text. */
export function code(plain: string): Markdown {
  const content = printable(plain);
  // A pipe can end a table's cell even inside backticks, and a backslash in the content could undo its escape.
  if (content.includes("|") || content.trim() === "") return text(content);

  // The fence must be longer than every run of backticks in the content.
  const runs = content.match(BACKTICK_RUNS) ?? [];
  const longestRun = Math.max(0, ...runs.map((run) => run.length));
  const fence = "`".repeat(longestRun + 1);
  const padding = longestRun > 0 ? " " : "";
  return `${fence}${padding}${content}${padding}${fence}` as Markdown;
}

/** Escapes like `text`, but keeps each phrase in backticks as a code span. */
export function prose(plain: string): Markdown {
  // `split` puts the captured content of the code spans at the odd indexes.
  const parts = plain.split(CODE_SPAN).map((part, index) => (index % 2 === 1 ? code(part) : text(part)));
  return parts.join("") as Markdown;
}

/** A tag for template literals. The literal parts are markup, and the values must be Markdown or numbers. */
export function md(parts: TemplateStringsArray, ...values: readonly (Markdown | number)[]): Markdown {
  return parts.reduce((result, part, index) => `${result}${values[index - 1]}${part}`) as Markdown;
}

/** `url` must already be encoded. */
export function link(label: Markdown, url: string): Markdown {
  return `[${label}](${url})` as Markdown;
}

export function image(description: string, path: string): Markdown {
  const altText = text(description.replace(UNSAFE_IN_ALT_TEXT, " "));
  return md`!${link(altText, encodePath(path))}`;
}

/** Joins the items that are not empty. */
export function joined(items: readonly Markdown[], separator: " " | "\n" | "\n\n" | "<br>"): Markdown {
  return items.filter(hasContent).join(separator) as Markdown;
}

/** Puts a heading above the content. If there is no content, the result is empty. */
export function section(title: string, ...content: readonly Markdown[]): Markdown {
  if (!content.some(hasContent)) return EMPTY;
  return joined([md`## ${text(title)}`, ...content], "\n\n");
}

/** Hides the content until the reader clicks the summary. If there is no content, the result is empty. */
export function folded(summary: string, ...content: readonly Markdown[]): Markdown {
  if (!content.some(hasContent)) return EMPTY;
  const opening = `<details><summary>${escapeXml(summary)}</summary>` as Markdown;
  return joined([opening, ...content, md`</details>`], "\n\n");
}

/** Every line starts with its sign, so no content can close the block. */
export function diffBlock(lines: readonly DiffLine[]): Markdown {
  const body = lines.map(({ sign, content }) => `${sign} ${printable(content)}`);
  return ["```diff", ...body, "```"].join("\n") as Markdown;
}

/** The block is indented instead of fenced, because no content can close an indented block. */
export function codeBlock(lines: readonly string[]): Markdown {
  return lines.map((line) => `    ${printable(line)}`).join("\n") as Markdown;
}

/**
 * Shows the first `mostRows` rows, and says how many more there are. A caller that has already dropped some rows gives
 * the full number as `totalRows`. A column that is empty in every row is left out. Without rows, the result is empty.
 */
export function table(
  headings: readonly string[],
  rows: readonly (readonly Markdown[])[],
  mostRows = MOST_ROWS,
  totalRows = rows.length,
): Markdown {
  if (rows.length === 0) return EMPTY;
  const isColumnUsed = headings.map((_, column) => rows.some((row) => hasContent(row[column])));

  function formatRow(cells: readonly string[]): string {
    const usedCells = cells.filter((_, column) => isColumnUsed[column]);
    return `| ${usedCells.join(" | ")} |`;
  }

  const divider = headings.map(() => "---");
  const lines = [headings, divider, ...rows.slice(0, mostRows)].map(formatRow);
  if (totalRows > mostRows) lines.push("", moreInJson(totalRows - mostRows));
  return lines.join("\n") as Markdown;
}

/** Ends a list that was cut short. */
export function moreInJson(omitted: number): Markdown {
  return md`And ${omitted} more, which the JSON report lists.`;
}

function hasContent(markdown: Markdown | undefined): boolean {
  return markdown !== undefined && markdown !== EMPTY;
}
