import { encodePath, xml } from "./escapes.ts";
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

/** `url` must already be encoded. */
export function link(label: Markdown, url: string): Markdown {
  return `[${label}](${url})` as Markdown;
}

export function image(description: string, path: string): Markdown {
  return md`!${link(text(description.replace(/[^\w ,.-]/g, " ")), encodePath(path))}`;
}

/** Closed until it is clicked. Empty without content. */
export function folded(summary: string, ...content: readonly Markdown[]): Markdown {
  const head = `<details><summary>${xml(summary)}</summary>` as Markdown;
  return content.some(Boolean) ? joined([head, ...content, md`</details>`], "\n\n") : md``;
}

/** Every line starts with its sign, so none can close the block. */
export function diffBlock(lines: readonly [sign: "+" | "-" | "#", text: string][]): Markdown {
  return ["```diff", ...lines.map(([sign, line]) => `${sign} ${printable(line)}`), "```"].join("\n") as Markdown;
}

export function joined(items: readonly Markdown[], separator: "\n" | "\n\n" | "<br>"): Markdown {
  return items.filter(Boolean).join(separator) as Markdown;
}

/** Indented, because no content can close such a block. */
export function codeBlock(lines: readonly string[]): Markdown {
  return lines.map((line) => `    ${printable(line)}`).join("\n") as Markdown;
}

/** Empty without rows. A column that no row fills is left out. */
export function table(
  headings: readonly string[],
  rows: readonly (readonly Markdown[])[],
  most = MOST_ROWS,
  total = rows.length,
): Markdown {
  const isFilled = headings.map((_, column) => rows.some((row) => row[column]));
  const lines = [headings, headings.map(() => "---"), ...rows.slice(0, most)].map(
    (cells) => `| ${cells.filter((_, column) => isFilled[column]).join(" | ")} |`,
  );
  const more = total > most ? ["", `And ${total - most} more, which the JSON report lists.`] : [];
  return (rows.length > 0 ? [...lines, ...more].join("\n") : "") as Markdown;
}

/** Empty without content. */
export function section(title: string, ...content: readonly Markdown[]): Markdown {
  return content.some(Boolean) ? joined([md`## ${text(title)}`, ...content], "\n\n") : md``;
}

/** Like `text`, but what stands in backticks is code. */
export function prose(plain: string): Markdown {
  return plain
    .split(/(?<=^| )`([^`]+)`(?=[ .,]|$)/)
    .map((part, index) => (index % 2 ? code(part) : text(part)))
    .join("") as Markdown;
}
