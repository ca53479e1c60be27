// Formats the lists of `get` as tables for the terminal.

import { shorten, shortRevision, someOf } from "../lib/text.ts";
import { shortNamer } from "../model/short-names.ts";
import { type Cell, columns } from "./columns.ts";
import {
  applyingLabel,
  clustersDone,
  driftOutcome,
  healthNote,
  machinesReady,
  runningVersions,
  wantedVersion,
} from "./facts.ts";
import { namesAmong } from "./names.ts";
import type { DriftRow, RolloutRow, TargetRow, UnitRow } from "./rows.ts";
import type { Paint } from "./terminal.ts";
import { styled } from "./terminal.ts";
import { ageOf } from "./times.ts";

export interface Terminal {
  paint: Paint;
  now: Date;
}

/** `describe` has the whole text. */
const LONGEST_NOTE = 100;
const LONGEST_SUBJECT = 40;
const SENTENCE_BREAK = /(?<=\.) (?=[A-Z])/;
/** Matches "1.33 and 1.34". It captures the major version and both minor versions. */
const TWO_MINOR_VERSIONS = /^(\d+)\.(\d+) and \1\.(\d+)$/;

export function clusterLines(rows: readonly UnitRow[], terminal: Terminal): string[] {
  return unitLines(rows, ["CLUSTER", "RUNNING", "WANTED", "MACHINES"], terminal, (row) => [
    runningVersions(row).replace(TWO_MINOR_VERSIONS, "$1.$2-$3").replaceAll(" and ", ","),
    wantedVersion(row) ?? "",
    machinesReady(row),
  ]);
}

export function serverLines(rows: readonly UnitRow[], terminal: Terminal): string[] {
  return unitLines(rows, ["SERVER", "CLAIM", "POWER"], terminal, ({ details }) => [
    details?.claim ?? "",
    details?.power ?? "",
  ]);
}

export function operatorLines(rows: readonly UnitRow[], terminal: Terminal): string[] {
  return unitLines(rows, ["OPERATOR", "VERSION", "INSTALLER"], terminal, ({ details }) => [
    details?.version ?? "",
    details?.installer ?? "",
  ]);
}

function unitLines(
  rows: readonly UnitRow[],
  headings: readonly string[],
  { paint, now }: Terminal,
  ownCells: (row: UnitRow) => Cell[],
): string[] {
  const shortName = shortNamer(rows.map(({ name }) => name));
  const cells = rows.map((row) => [
    row.target,
    shortName(row.name),
    ...ownCells(row),
    styled(row.health),
    ageOf(row.since, now),
    noteOn(row),
  ]);
  return columns(["TARGET", ...headings, "HEALTH", "SINCE", "NOTE"], cells, paint);
}

/** Explains a unit's health, and then why its change is not applied, so that neither hides the other. */
function noteOn(row: UnitRow): string {
  const [firstSentence] = row.applying?.reason.split(SENTENCE_BREAK) ?? [];
  const notes = [healthNote(row), firstSentence ? `${applyingLabel(row)}: ${firstSentence}` : ""];
  return notes
    .filter(Boolean)
    .map((note) => shorten(note, LONGEST_NOTE))
    .join("; ");
}

export function targetLines(rows: readonly TargetRow[], { paint, now }: Terminal): string[] {
  const cells = rows.map((row) => [
    row.target,
    styled(row.retired ? "retired" : row.state),
    shortRevision(row.revision),
    shortRevision(row.appliedRevision ?? ""),
    `${row.clusters.ready}/${row.clusters.total}`,
    ageOf(row.heartbeat?.at, now),
    row.summary,
  ]);
  return columns(["TARGET", "STATE", "COMMIT", "APPLIED", "CLUSTERS", "REPORTED", "NOTE"], cells, paint);
}

export function driftLines(rows: readonly DriftRow[], { paint, now }: Terminal): string[] {
  const names = namesAmong(rows.map(({ object }) => object));
  const cells = rows.map((row) => [
    row.target,
    names.one(row.object),
    styled(driftOutcome(row)),
    row.by,
    ageOf(row.at, now),
    someOf(row.fields.map(({ path }) => path)) || "(deleted)",
  ]);
  return columns(["TARGET", "OBJECT", "STATE", "BY", "AGE", "FIELDS"], cells, paint);
}

export function rolloutLines(rows: readonly RolloutRow[], { paint, now }: Terminal): string[] {
  const cells = rows.map((row) => [
    row.target,
    shortRevision(row.revision),
    row.author ?? "",
    shorten(row.subject ?? "", LONGEST_SUBJECT),
    styled(row.state),
    clustersDone(row),
    ageOf(row.startedAt, now),
    row.message,
  ]);
  return columns(["TARGET", "COMMIT", "AUTHOR", "SUBJECT", "STATE", "DONE", "AGE", "NOTE"], cells, paint);
}
