import { printable } from "./terminal.ts";

/** Markdown that is safe as it stands. Only the functions here make it, so a user's text cannot slip in raw. */
export type Markdown = string & { readonly safe: unique symbol };

const MOST_ROWS = 200;

/** Forges turn these into links, mentions or emoji after escapes are resolved, so only a code span stops them. */
const LINKABLE = /:\/\/|www\.|@|[#!]\d|:[\w+-]+:/i;

/** Plain text that no forge reads as markup. */
export function text(plain: string): Markdown {
  const words = printable(plain).split(/([ |])/);
  return words
    .map((word) => (LINKABLE.test(word) ? code(word) : word.replace(/[\\`*_[\]<>&|~$#]/g, "\\$&")))
    .join("") as Markdown;
}

export function code(plain: string): Markdown {
  const content = printable(plain);
  // A backslash before a pipe would end a table's cell even inside backticks.
  if (content.includes("|") || content.trim() === "") return text(content);
  const fence = "`".repeat(1 + Math.max(0, ...(content.match(/`+/g) ?? []).map((run) => run.length)));
  const padding = fence.length > 1 ? " " : "";
  return `${fence}${padding}${content}${padding}${fence}` as Markdown;
}

/** A template in which only Markdown and numbers can be placed. */
export function md(parts: TemplateStringsArray, ...values: readonly (Markdown | number)[]): Markdown {
  return String.raw({ raw: parts }, ...values) as Markdown;
}

export function link(label: string, path: string): Markdown {
  const target = path.split("/").map(encodeURIComponent).join("/").replace(/[()]/g, "\\$&");
  return `[${text(label)}](${target})` as Markdown;
}

export function joined(items: readonly Markdown[], separator: "\n" | "\n\n" | "<br>"): Markdown {
  return items.filter(Boolean).join(separator) as Markdown;
}

/** Indented, because no content can close such a block. */
export function codeBlock(lines: readonly string[]): Markdown {
  return lines.map((line) => `    ${printable(line)}`).join("\n") as Markdown;
}

/** Empty without rows. */
export function table(headings: readonly string[], rows: readonly (readonly Markdown[])[]): Markdown {
  const lines = [headings, headings.map(() => "---"), ...rows.slice(0, MOST_ROWS)].map(
    (cells) => `| ${cells.join(" | ")} |`,
  );
  const more =
    rows.length > MOST_ROWS ? ["", `And ${rows.length - MOST_ROWS}  more, which the JSON report lists.`] : [];
  return (rows.length > 0 ? [...lines, ...more].join("\n") : "") as Markdown;
}

/** Empty without content. */
export function section(title: string, ...content: readonly Markdown[]): Markdown {
  return content.some(Boolean) ? joined([md`## ${text(title)}`, ...content], "\n\n") : md``;
}
