// Renders the tables of units on a target's status page.

import { groupBy } from "../lib/collections.ts";
import { capitalize, count, someOf } from "../lib/text.ts";
import { bareName, shortNamer } from "../model/short-names.ts";
import type { UnitStatus } from "../model/status.ts";
import { machinesReady, notesOn, runningVersions, wantedVersion } from "./facts.ts";
import { EMPTY, folded, joined, type Markdown, md, prose, table, text } from "./markdown.ts";
import { namesAmong } from "./names.ts";
import { type CommitLinker, commitWithAuthor } from "./page-parts.ts";
import { byTrouble, healthTally, isAiling } from "./tally.ts";
import { readableTime } from "./times.ts";

type Group = readonly [UnitStatus, ...UnitStatus[]];

/** A list that is longer than this is folded. */
const MOST_UNFOLDED = 20;
const MOST_FOLDED = 1000;
const CLUSTER_HEADINGS = ["Cluster", "Health", "Running", "Wanted", "Machines ready", "Note", "Last change"];

/** Gives equal clusters one row. If that leaves any name out, a folded table has a row for each cluster. */
export function clusterTables(clusters: readonly UnitStatus[], linkTo: CommitLinker): Markdown[] {
  const shortName = shortNamer(clusters.map(({ name }) => name));
  function rowOf(group: Group): Markdown[] {
    const names = group.map(({ name }) => shortName(name));
    return [md`**${text(someOf(names, MOST_UNFOLDED))}**`, healthCell(group), ...clusterCells(group[0], linkTo)];
  }

  const sorted = byTrouble(clusters);
  const groups = [...groupBy(sorted, (unit) => [unit.health, ...clusterCells(unit, linkTo)].join("\n")).values()];
  const overview = table(CLUSTER_HEADINGS, groups.slice(0, MOST_UNFOLDED).map(rowOf));
  if (groups.length <= MOST_UNFOLDED && groups.every((group) => group.length <= MOST_UNFOLDED)) return [overview];
  const rows = sorted.slice(0, MOST_FOLDED).map((unit) => rowOf([unit]));
  const summary = `All ${count(clusters.length, "cluster")}: ${healthTally({ units: clusters })}`;
  return [overview, folded(summary, table(CLUSTER_HEADINGS, rows, MOST_FOLDED, clusters.length))];
}

function clusterCells(unit: UnitStatus, linkTo: CommitLinker): Markdown[] {
  return [
    text(runningVersions(unit)),
    text(wantedVersion(unit) ?? ""),
    text(machinesReady(unit)),
    noteCell(unit),
    unit.change ? commitWithAuthor(unit.change, linkTo) : EMPTY,
  ];
}

/**
 * Lists the units, with one column for each of `detailKeys`. If the list is long or has no details, the first units
 * that are not ready or not applied stay in view, and the others are folded.
 */
export function unitTables(noun: string, units: readonly UnitStatus[], detailKeys: readonly string[]): Markdown[] {
  const headings = [noun, ...detailKeys.map(capitalize), "Health", "Note"];
  const names = namesAmong(units.map(({ name }) => name));
  const rowOf = (unit: UnitStatus) => [
    text(unit.category === "server" ? bareName(unit.name) : names.one(unit.name)),
    ...detailKeys.map((key) => text(unit.details?.[key] ?? "")),
    healthCell([unit]),
    noteCell(unit),
  ];
  const sorted = byTrouble(units);
  if (units.length <= MOST_UNFOLDED && detailKeys.length > 0) return [table(headings, sorted.map(rowOf))];

  const notableCount = sorted.filter(({ health, applying }) => health !== "ready" || applying).length;
  const unfoldedCount = Math.min(notableCount, MOST_UNFOLDED);
  const unfolded = sorted.slice(0, unfoldedCount);
  const rest = sorted.slice(unfoldedCount);
  const restTable = table(headings, rest.slice(0, MOST_FOLDED).map(rowOf), MOST_FOLDED, rest.length);
  return [table(headings, unfolded.map(rowOf)), folded(healthTally({ units: rest }), restTable)];
}

/** For several units, the time is the one since which all of them have had this health. */
function healthCell(group: Group): Markdown {
  const [first] = group;
  const health = isAiling(first) ? md`**${text(first.health)}**` : text(first.health);
  const since = group
    .flatMap((unit) => unit.since ?? [])
    .sort()
    .at(-1);
  const isWorthSaying = first.category === "cluster" || first.health !== "ready";
  if (!since || !isWorthSaying) return health;
  return md`${health}<br><sub>${group.length > 1 ? md`all since` : md`since`} ${text(readableTime(since))}</sub>`;
}

function noteCell(unit: UnitStatus): Markdown {
  return joined(notesOn(unit).map(prose), "<br>");
}
