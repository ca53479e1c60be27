// Renders findings and offline plans as Markdown that fits in a comment on a pull request.

import { groupBy } from "../lib/collections.ts";
import { parseId } from "../lib/kube/object.ts";
import { count, shorten, someOf } from "../lib/text.ts";
import { type Finding, isError } from "../model/finding.ts";
import type { Change, OfflinePlan } from "../model/offline-plan.ts";
import { differingLines } from "./changes.ts";
import { type Counts, publicFinding } from "./findings-json.ts";
import { summaryLine } from "./findings-text.ts";
import {
  code,
  type DiffLine,
  diffBlock,
  EMPTY,
  folded,
  joined,
  type Markdown,
  md,
  section,
  table,
  text,
} from "./markdown.ts";
import { mostDestructiveFirst, relevantPools, sparesPhrase, verdict } from "./plan-text.ts";
import { findingTable, heldSection, type SourceUrl, unitLabel } from "./tables.ts";
import { createPaint } from "./terminal.ts";

/** This is a little below GitHub's limit for a comment, which is the lowest limit among the forges. */
export const COMMENT_LIMIT = 65_000;
const ROW_LIMITS = [200, 100, 50, 20, 10, 5, 2, 1, 0];
const MOST_DIFF_LINES = 40;
const LONGEST_DIFF_LINE = 200;
const MOST_NAMES = 20;

type FieldEdits = NonNullable<Change["objects"][number]["fields"]>;

const noUrl: SourceUrl = () => undefined;

/** Renders the result of `validate`. */
export function findingsMarkdown(findings: readonly Finding[], counts: Counts): string {
  const summary = md`**${text(summaryLine(findings, counts, createPaint(false)))}**`;
  return renderToFit(COMMENT_LIMIT, (mostRows) => {
    const { errors, warnings } = findingSections(findings, noUrl, mostRows);
    return [summary, errors, warnings];
  });
}

/** Renders the result of `plan`, with the most dangerous changes first, in at most `limit` characters. */
export function offlinePlanMarkdown(
  plan: OfflinePlan,
  findings: readonly Finding[],
  urlOf: SourceUrl = noUrl,
  limit = COMMENT_LIMIT,
): string {
  const changes = mostDestructiveFirst(plan.changes);
  return renderToFit(limit, (mostRows) => {
    const { errors, warnings } = findingSections(findings, urlOf, mostRows);
    return [
      md`**${text(verdict(plan, findings))}**`,
      section("Destructive", bulletList(changes.filter(isDestructive).map(describeDestruction), mostRows)),
      errors,
      heldSection(plan.held, mostRows),
      section("Waits after merging", waitingTable(plan, mostRows)),
      section("New permissions", permissionList(changes, mostRows)),
      section("Clusters and machines", machineTable(changes, mostRows), poolTable(plan, mostRows)),
      section("Other changes", otherChangesTable(changes, mostRows)),
      section(
        "Kept, and no longer managed",
        bulletList(
          plan.kept.map(({ target, object }) => md`${code(object)} on ${text(target)}`),
          mostRows,
        ),
      ),
      fieldDiffs(changes, mostRows),
      warnings,
      ...plan.notes.slice(0, mostRows).map(text),
    ];
  });
}

/**
 * Renders the page again and again, each time with fewer rows in every list, until it fits.
 * Cutting the finished text instead could end it in the middle of a table or a code block.
 */
function renderToFit(limit: number, render: (mostRows: number) => readonly Markdown[]): string {
  let page = "";
  for (const mostRows of ROW_LIMITS) {
    page = joined(render(mostRows), "\n\n");
    if (page.length <= limit) break;
  }
  return page;
}

/** In each section, the findings that the base revision also has are folded. */
function findingSections(
  findings: readonly Finding[],
  urlOf: SourceUrl,
  mostRows: number,
): { errors: Markdown; warnings: Markdown } {
  function sectionOf(title: string, some: readonly Finding[]): Markdown {
    const added = some.filter(({ isNew }) => isNew !== false).map(publicFinding);
    const alsoInBase = some.filter(({ isNew }) => isNew === false).map(publicFinding);
    return section(
      title,
      findingTable(added, urlOf, mostRows),
      folded(`${alsoInBase.length} that the base has too`, findingTable(alsoInBase, urlOf, mostRows)),
    );
  }
  const errors = findings.filter(isError);
  const warnings = findings.filter((found) => !isError(found));
  return { errors: sectionOf("Errors", errors), warnings: sectionOf("Warnings", warnings) };
}

/**
 * A file that several targets share makes the same change in each of them. This merges the items that have the same
 * key into one item, whose `target` lists the targets.
 */
function mergeAcrossTargets<Item extends { target: string }>(
  items: readonly Item[],
  keyOf: (item: Item) => string,
): Item[] {
  return [...groupBy(items, keyOf).values()].map((same) => {
    const targets = same.map(({ target }) => target);
    return { ...same[0], target: someOf(targets) };
  });
}

function bulletList(items: readonly Markdown[], mostRows: number): Markdown {
  const lines = items.slice(0, mostRows).map((item) => md`- ${item}`);
  if (items.length > mostRows) lines.push(md`- and ${items.length - mostRows} more`);
  return joined(lines, "\n");
}

/** A deletion does not count as destructive if the unit is replaced by its next version. */
function isDestructive({ machines, objects, replacedBy }: Change): boolean {
  if (machines.replaced + machines.removed > 0) return true;
  return !replacedBy && objects.some(({ action }) => action === "delete");
}

function describeDestruction({ target, unit, action, machines, objects }: Change): Markdown {
  const deletesUnit = action === "delete";
  const deletedObjects = objects.filter((each) => each.action === "delete").map(({ object }) => object);
  const losses: string[] = [];
  if (deletesUnit) losses.push("deleted");
  if (machines.replaced > 0) losses.push(`${count(machines.replaced, "machine")} replaced`);
  if (machines.removed > 0) losses.push(`${count(machines.removed, "machine")} removed`);
  if (!deletesUnit && deletedObjects.length > 0) losses.push(`${someOf(deletedObjects)} deleted`);
  return md`${code(unit)} on ${text(target)}: **${text(losses.join(", "))}**`;
}

/** The units of one target that wait for the same reason share a row. */
function waitingTable({ waiting }: OfflinePlan, mostRows: number): Markdown {
  const groups = groupBy(waiting, ({ target, reason }) => target + reason);
  const rows = [...groups.values()].map((group) => {
    const { target, reason } = group[0];
    const names = group.map(({ object }) => parseId(object).name);
    return [text(target), text(someOf(names, MOST_NAMES)), text(reason)];
  });
  return table(["Target", "Units", "For what"], rows, mostRows);
}

function permissionList(changes: readonly Change[], mostRows: number): Markdown {
  const grants = changes.flatMap(({ target, unit, permissions }) =>
    permissions.map((permission) => ({ target, unit, permission })),
  );
  const items = mergeAcrossTargets(grants, ({ unit, permission }) => unit + permission).map(
    ({ target, unit, permission }) => md`${code(parseId(unit).name)} ${text(permission)}, on ${text(target)}`,
  );
  return bulletList(items, mostRows);
}

function machineTable(changes: readonly Change[], mostRows: number): Markdown {
  const rows = changes.filter(({ groups }) => groups.length > 0).map(machineRow);
  return table(["Target", "Cluster", "Change", "Added", "Replaced", "Removed", "Why"], rows, mostRows);
}

function machineRow({ target, unit, action, machines, reasons, groups }: Change): Markdown[] {
  const shownReasons = reasons.slice(0, MOST_NAMES);
  const upgradedInPlace = groups.reduce((sum, group) => sum + group.upgradedInPlace, 0);
  if (upgradedInPlace > 0) shownReasons.push(`${count(upgradedInPlace, "machine")} upgraded in place`);
  const amountCell = (amount: number) => (amount > 0 ? md`${amount}` : EMPTY);
  return [
    text(target),
    unitLabel(unit),
    text(action),
    amountCell(machines.added),
    amountCell(machines.replaced),
    amountCell(machines.removed),
    joined(shownReasons.map(text), "<br>"),
  ];
}

function poolTable(plan: OfflinePlan, mostRows: number): Markdown {
  const rows = relevantPools(plan).map((pool) => [
    text(pool.name),
    md`${pool.used} of ${pool.servers}`,
    text(sparesPhrase(pool)),
    text(someOf(pool.becomeClaimable, MOST_NAMES)),
  ]);
  return table(["Pool", "Servers in use", "Spares", "May now be picked and wiped"], rows, mostRows);
}

/** Lists the changes that touch no machine. A deletion without a replacement is listed as destructive instead. */
function otherChangesTable(changes: readonly Change[], mostRows: number): Markdown {
  const others = changes
    .filter(({ groups }) => groups.length === 0)
    .filter(({ action, replacedBy }) => action !== "delete" || replacedBy);
  const merged = mergeAcrossTargets(others, ({ unit, action }) => unit + action);
  const rows = merged.map(({ target, unit, action, replacedBy }) => [
    text(target),
    code(unit),
    text(replacedBy ? "superseded" : action),
  ]);
  return table(["Target", "Unit", "Change"], rows, mostRows);
}

/** Returns a folded section with one diff for each object whose fields change. */
function fieldDiffs(changes: readonly Change[], mostObjects: number): Markdown {
  const edits: { target: string; object: string; fields: FieldEdits }[] = [];
  for (const { target, objects } of changes) {
    for (const { object, fields = [] } of objects) {
      if (fields.length > 0) edits.push({ target, object, fields });
    }
  }
  const merged = mergeAcrossTargets(edits, ({ object, fields }) => JSON.stringify([object, fields]));

  const blocks: Markdown[] = [];
  for (const { target, object, fields } of merged.slice(0, mostObjects)) {
    blocks.push(md`${code(object)} on ${text(target)}`, objectDiff(fields));
  }
  if (merged.length > mostObjects) {
    blocks.push(md`And ${merged.length - mostObjects} more, which the JSON report lists.`);
  }
  return folded(`Field changes in ${count(merged.length, "object")}`, ...blocks);
}

function objectDiff(fields: FieldEdits): Markdown {
  const lines: DiffLine[] = [];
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
