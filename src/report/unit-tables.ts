// Renders the tables of units on a target's status page.

import { parseId } from "../lib/kube/object.ts";
import type { UnitStatus } from "../model/status.ts";
import { EMPTY, folded, type Markdown, md, table, text } from "./markdown.ts";
import { unitLabel } from "./tables.ts";
import { byHealth, groupByMinorVersion, healthTally, isAiling } from "./tally.ts";

/** A list that is longer than this is folded. */
const MOST_UNFOLDED = 20;
const MOST_FOLDED = 1000;

/** Counts the clusters of each version. It is empty if there are so few clusters that all of them are in view. */
export function versionTable(clusters: readonly UnitStatus[]): Markdown {
  if (clusters.length <= MOST_UNFOLDED) return EMPTY;
  const rows = groupByMinorVersion(clusters).map(({ version, units }) => [text(version), text(healthTally({ units }))]);
  return table(["Version", "Clusters"], rows);
}

/**
 * Lists the units, with one column for each of `detailKeys`. If the list is long or has no details, the first units
 * that are not ready stay in view, and the others are folded.
 */
export function unitTables(noun: string, units: readonly UnitStatus[], detailKeys: readonly string[]): Markdown[] {
  const headings = [noun, ...detailKeys.map(capitalize), "Health", "Details"];
  const rowsOf = (some: readonly UnitStatus[]) => some.map((unit) => unitRow(unit, detailKeys));
  const sorted = byHealth(units);
  if (units.length <= MOST_UNFOLDED && detailKeys.length > 0) return [table(headings, rowsOf(sorted))];

  const notReadyCount = sorted.filter(({ health }) => health !== "ready").length;
  const unfoldedCount = Math.min(notReadyCount, MOST_UNFOLDED);
  const unfolded = sorted.slice(0, unfoldedCount);
  const rest = sorted.slice(unfoldedCount);
  const restTable = table(headings, rowsOf(rest.slice(0, MOST_FOLDED)), MOST_FOLDED, rest.length);
  return [table(headings, rowsOf(unfolded)), folded(healthTally({ units: rest }), restTable)];
}

function unitRow(unit: UnitStatus, detailKeys: readonly string[]): Markdown[] {
  const { name, health, message, details, category } = unit;
  const isServer = category === "server";
  return [
    isServer ? text(parseId(name).name) : unitLabel(name),
    ...detailKeys.map((key) => text(details?.[key] ?? "")),
    isAiling(unit) ? md`**${text(health)}**` : text(health),
    // The message of a ready server only repeats its other columns.
    isServer && health === "ready" ? EMPTY : text(message),
  ];
}

function capitalize(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
