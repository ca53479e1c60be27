// Aligns a table in columns for the terminal.
// string-width is slow to load, so `sync` and `plan` stay clear of this file.

import stringWidth from "string-width";
import { type Paint, printable, type Style } from "./terminal.ts";

export type Cell = string | { text: string; style: Style | undefined };

const GAP = 2;

/** An empty cell shows a dash, so that the columns after it can still be counted. In the last column, it stays empty. */
export function columns(headings: readonly string[], rows: readonly (readonly Cell[])[], paint: Paint): string[] {
  const last = headings.length - 1;
  const header = headings.map((text): Cell => ({ text, style: "bold" }));
  const lines = [header, ...rows].map((row) =>
    row.map((cell, column) => {
      const { text, style } = typeof cell === "string" ? { text: cell, style: undefined } : cell;
      if (column === last) return { text, style, width: 0 };
      const shown = printable(text) || "-";
      return { text: shown, style, width: stringWidth(shown) };
    }),
  );
  const widths = headings.map((_, column) =>
    lines.reduce((widest, line) => Math.max(widest, line[column]?.width ?? 0), 0),
  );
  return lines.map((line) =>
    line
      .map(({ text, style, width }, column) => paint(style, text) + " ".repeat((widths[column] ?? 0) - width + GAP))
      .join("")
      .trimEnd(),
  );
}
