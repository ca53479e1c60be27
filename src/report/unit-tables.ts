// Renders the tables of units on a target's status page.

import { compareText, memoized } from "../lib/collections.ts";
import { capitalize, count, someOf } from "../lib/text.ts";
import { bareName } from "../model/short-names.ts";
import type { UnitStatus } from "../model/status.ts";
import { isAiling } from "../model/unit.ts";
import { applyingLabel, healthNote, machinesReady, runningVersions, wantedVersion } from "./facts.ts";
import { EMPTY, folded, joined, type Markdown, md, prose, table, text } from "./markdown.ts";
import { namesAmong } from "./names.ts";
import { unitNamer } from "./namesakes.ts";
import { type CommitLinker, commitLinker, commitWithAuthor } from "./page-parts.ts";
import { groupingByTrouble, healthTally, inOrderOfTrouble } from "./tally.ts";
import { readableTime } from "./times.ts";
import type { Group, Units } from "./unit-changes.ts";

/** A list that is longer than this is folded. */
const MOST_UNFOLDED = 20;
const MOST_FOLDED = 1000;
const CLUSTER_HEADINGS = ["Cluster", "Health", "Running", "Wanted", "Machines", "Last change"];

/** Rows that are equal with one form of link are equal with any other. */
const byRow = groupingByTrouble((unit) =>
  [unit.health, unit.message, ...clusterCells(unit, commitLinker(undefined, 0))].join("\n"),
);

/** Gives equal clusters one row. If that leaves any name out, a folded table has a row for each cluster. */
export function clusterTables(clusters: Units, linkTo: CommitLinker): Markdown[] {
  if (clusters.length === 0) return [];
  const shortName = unitNamer([clusters]);
  function rowOf(group: Group): Markdown[] {
    // The others are only counted.
    const names = group.map(({ name }, index) => (index < MOST_UNFOLDED ? shortName(name) : name));
    return [
      md`**${text(someOf(names, MOST_UNFOLDED))}**`,
      group.length > 1 ? healthCell(group) : healthCellOf(group[0]),
      ...clusterCellsOf(linkTo)(group[0]),
    ];
  }

  const groups = [...byRow(clusters).values()];
  const overview = table(CLUSTER_HEADINGS, groups.slice(0, MOST_UNFOLDED).map(rowOf));
  if (groups.length <= MOST_UNFOLDED && groups.every((group) => group.length <= MOST_UNFOLDED)) return [overview];
  const rows = inOrderOfTrouble(clusters)
    .slice(0, MOST_FOLDED)
    .map((unit) => rowOf([unit]));
  const summary = `All ${count(clusters.length, "cluster")}: ${healthTally({ units: clusters })}`;
  return [overview, folded(summary, table(CLUSTER_HEADINGS, rows, MOST_FOLDED, clusters.length))];
}

const clusterCellsOf = memoized((linkTo: CommitLinker) => memoized((unit: UnitStatus) => clusterCells(unit, linkTo)));

function clusterCells(unit: UnitStatus, linkTo: CommitLinker): Markdown[] {
  return [
    text(runningVersions(unit)),
    text(wantedVersion(unit) ?? ""),
    text(machinesReady(unit)),
    // The reason why a change is not applied has a section of its own.
    joined([unit.change ? commitWithAuthor(unit.change, linkTo) : EMPTY, applyingNote(unit)], "<br>"),
  ];
}

/**
 * Lists the units, with one column for each of `detailKeys`. If the list is long or has no details, the first units
 * that are not ready or not applied stay in view, and the others are folded.
 */
export function unitTables(noun: string, units: Units, detailKeys: readonly string[]): Markdown[] {
  if (units.length === 0) return [];
  const headings = [noun, ...detailKeys.map(capitalize), "Health", "Applying"];
  const names = namesAmong([], units);
  const rowOf = (unit: UnitStatus) => [
    text(unit.category === "server" ? bareName(unit.name) : names.one(unit.name)),
    ...detailKeys.map((key) => text(unit.details?.[key] ?? "")),
    healthCellOf(unit),
    applyingNote(unit),
  ];
  const sorted = inOrderOfTrouble(units);
  if (units.length <= MOST_UNFOLDED && detailKeys.length > 0) return [table(headings, sorted.map(rowOf))];

  const unfolded = sorted.slice(0, MOST_UNFOLDED).filter(({ health, applying }) => health !== "ready" || applying);
  const rest = sorted.slice(unfolded.length, unfolded.length + MOST_FOLDED);
  const restTable = table(headings, rest.map(rowOf), MOST_FOLDED, units.length - unfolded.length);
  return [table(headings, unfolded.map(rowOf)), folded(healthTally({ units }, unfolded), restTable)];
}

/** For several units, the time is the one since which all of them have had this health. */
function healthCell(group: Group): Markdown {
  const [first] = group;
  const word = isAiling(first) ? md`**${text(first.health)}**` : text(first.health);
  const note = healthNote(first);
  const health = note ? md`${word}: ${prose(note)}` : word;
  const since = group.reduce((latest, { since = "" }) => (compareText(since, latest) > 0 ? since : latest), "");
  const isWorthSaying = first.category === "cluster" || first.health !== "ready";
  if (!since || !isWorthSaying) return health;
  return md`${health}<br><sub>${group.length > 1 ? md`all since` : md`since`} ${text(readableTime(since))}</sub>`;
}

const healthCellOf = memoized((unit: UnitStatus) => healthCell([unit]));

function applyingNote(unit: UnitStatus): Markdown {
  if (!unit.applying) return EMPTY;
  const label = text(applyingLabel(unit));
  return unit.applying.state === "waiting" ? label : md`**${label}**`;
}
