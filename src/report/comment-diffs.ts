// Renders the fields that a plan changes, folded away. Objects of one kind with the same edit share one diff.

import { count, shorten } from "../lib/text.ts";
import type { Change } from "../model/offline-plan.ts";
import { editGroups } from "./alike.ts";
import { differingLines } from "./changes.ts";
import { type DiffLine, diffBlock, folded, type Markdown, md, moreInJson, text } from "./markdown.ts";
import { type Label, placesOf } from "./plan-phrases.ts";

const MOST_DIFF_LINES = 40;
const LONGEST_DIFF_LINE = 200;

type EditGroup = ReturnType<typeof editGroups>[number];

export function fieldDiffs(changes: readonly Change[], label: Label, mostDiffs: number): Markdown {
  const groups = editGroups(changes);
  const blocks = groups
    .slice(0, mostDiffs)
    .flatMap((same) => [md`For ${text(label(placesOf(same)))}:`, objectDiff(same)]);
  if (groups.length > mostDiffs) blocks.push(moreInJson(groups.length - mostDiffs));
  const objects = new Set(groups.flat().map(({ object }) => object));
  return folded(`Field changes in ${count(objects.size, "object")}`, ...blocks);
}

/** The diff of a single object starts with its full name, which is what an approval or a search needs. */
function objectDiff([{ object, fields }, ...others]: EditGroup): Markdown {
  const lines: DiffLine[] = others.length === 0 ? [{ sign: "#", content: object }] : [];
  for (const { path, from, to } of fields) {
    const { removed, added } = differingLines(from, to);
    lines.push({ sign: "#", content: path });
    for (const content of removed) lines.push({ sign: "-", content });
    for (const content of added) lines.push({ sign: "+", content });
  }
  const shown = lines
    .slice(0, MOST_DIFF_LINES)
    .map(({ sign, content }) => ({ sign, content: shorten(content, LONGEST_DIFF_LINE) }));
  if (lines.length > shown.length) shown.push({ sign: "#", content: `and ${lines.length - shown.length} more lines` });
  return diffBlock(shown);
}
