// Draws a tree for the terminal.

import type { Paint, Style } from "./terminal.ts";

export interface Branch {
  label: string;
  /** A health or a state. It follows the label, in its colour. */
  state?: { text: string; style: Style | undefined };
  /** Empty notes are left out. */
  notes?: readonly (string | undefined)[];
  children?: readonly Branch[];
}

export function treeLines(root: Branch, paint: Paint): string[] {
  return [lineOf(root, "bold", paint), ...childLines(root, "", paint)];
}

function childLines({ children = [] }: Branch, indent: string, paint: Paint): string[] {
  return children.flatMap((child, index) => {
    const isLast = index === children.length - 1;
    const line = `${indent}${isLast ? "└─" : "├─"} ${lineOf(child, undefined, paint)}`;
    return [line, ...childLines(child, indent + (isLast ? "   " : "│  "), paint)];
  });
}

function lineOf({ label, state, notes = [] }: Branch, style: Style | undefined, paint: Paint): string {
  const parts = notes.flatMap((note) => (note ? [paint(undefined, note)] : []));
  if (state) parts.unshift(paint(state.style, state.text));
  return parts.length > 0 ? `${paint(style, label)}: ${parts.join(", ")}` : paint(style, label);
}
