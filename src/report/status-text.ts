// Formats the status of a target for the terminal.

import { groupBy } from "../lib/collections.ts";
import { shortRevision } from "../lib/text.ts";
import { isError } from "../model/finding.ts";
import { isOpen, type Rollout } from "../model/rollout.ts";
import type { Obstacle, TargetState, TargetStatus, UnitStatus } from "../model/status.ts";
import { isAiling } from "../model/unit.ts";
import { adviceOn, summaryOf } from "./concern-text.ts";
import { concernsOf, unitsToExplain } from "./concerns.ts";
import {
  asUnits,
  describeCommit,
  describeDrift,
  machinesReady,
  runningVersions,
  turnGroups,
  unexplainedWaits,
  wantedVersion,
} from "./facts.ts";
import { findingLines } from "./findings-text.ts";
import { approvalsOf } from "./holds.ts";
import { type Names, namesAmong, namesIn, withShortIds } from "./names.ts";
import { ailingUnits, groupByRunningVersion, healthTally, UNKNOWN_VERSION } from "./tally.ts";
import type { Paint, Style } from "./terminal.ts";
import { styled } from "./terminal.ts";
import { readableTime } from "./times.ts";

const MOST_ROWS = 30;
const MOST_NAMES = 10;
const ERROR_STATES: readonly TargetState[] = ["unreachable", "invalid", "failed"];

/** Returns the lines of the first rows. If some rows are left out, a last line says how many. */
export function capped<Row>(rows: readonly Row[], linesOf: (row: Row) => string[]): string[] {
  const lines = rows.slice(0, MOST_ROWS).flatMap(linesOf);
  if (rows.length > MOST_ROWS) lines.push(`  and ${rows.length - MOST_ROWS} more`);
  return lines;
}

/** Returns one line with the target's name, state, commit and summary. */
export function headline(status: TargetStatus, paint: Paint): string {
  const rest = paint(undefined, `${shortRevision(status.revision)}. ${summaryOf(status)}`);
  return `${paint("bold", status.target)}: ${paint(colourOf(status), status.state)} at ${rest}`;
}

function colourOf(status: TargetStatus): Style {
  if (ERROR_STATES.includes(status.state) || ailingUnits(status).length > 0) return "red";
  return status.state === "synced" ? "green" : "yellow";
}

/** Gives each reason why objects have failed, are held or are waiting once, with those objects and their approvals. */
export function obstacleLines(
  { failed, held, waiting }: Pick<TargetStatus, "failed" | "held" | "waiting">,
  paint: Paint,
): string[] {
  const names = namesAmong([...failed, ...held, ...waiting].map(({ object }) => object));
  function linesOf(label: string, style: Style, obstacles: readonly Obstacle[]): string[] {
    return capped([...groupBy(obstacles, ({ reason }) => reason)], ([reason, group]) => {
      const objects = group.map(({ object }) => object);
      const why = withShortIds(reason, group[0].object);
      return [
        `  ${paint(style, label)} ${paint("bold", names.list(objects, MOST_NAMES))}: ${paint(undefined, why)}`,
        ...capped(approvalsOf(group), (line) => [
          `      to approve, add under spec.approvals:  ${paint("cyan", line)}`,
        ]),
      ];
    });
  }
  return [
    ...linesOf("failed", "red", failed),
    ...linesOf("held", "yellow", held),
    ...linesOf("waiting", "dim", asUnits(waiting)),
  ];
}

/** Returns everything that is printed below a target's headline. What is broken comes first. */
export function detailLines(status: TargetStatus, paint: Paint): string[] {
  const names = namesIn([status]);
  const line = (style: Style, label: string, rest: string) => [`  ${paint(style, label)} ${paint(undefined, rest)}`];
  const errorLines = findingLines(status.findings.filter(isError), paint);
  const openDrift = status.drift.filter(({ corrected }) => !corrected);
  const units = unitsToExplain(status);
  const unready = units.filter((unit) => !isAiling(unit) && unit.message);
  return [
    ...unitLines(units.filter(isAiling), names, paint).map((each) => `  ${each}`),
    ...adviceLines(status, paint),
    ...errorLines.map((each) => (each === "" ? each : `  ${each}`)),
    ...capped((status.rollouts ?? []).filter(isOpen), (rollout) => rolloutLines(rollout, names, paint)),
    ...obstacleLines({ ...status, waiting: unexplainedWaits(status) }, paint),
    ...capped(status.pending, ({ object, action }) => line("yellow", "pending", `${action} ${names.one(object)}`)),
    ...capped(openDrift, (drift) =>
      line("yellow", "drift", `${names.one(drift.object)}: ${describeDrift(drift)}, seen ${readableTime(drift.at)}`),
    ),
    ...capped(status.warnings ?? [], ({ object, message }) =>
      line("yellow", "warning", `${names.one(object)}: ${message}`),
    ),
    ...versionLines(status, paint),
    `  units: ${paint(undefined, healthTally(status))}`,
    ...unitLines(unready, names, paint).map((each) => `    ${each}`),
  ];
}

function rolloutLines(rollout: Rollout, names: Names, paint: Paint): string[] {
  const label = paint(rollout.state === "halted" ? "red" : "cyan", "rollout");
  const reasons = new Set(rollout.clusters.filter(({ state }) => state === "waiting").map(({ reason }) => reason));
  const waves = capped(turnGroups(rollout), (group) => {
    const wave = `wave ${group.waves} ${group.state}: ${names.list(group.names, MOST_NAMES)}`;
    // The message has the reason, unless clusters wait for several.
    const needsReason = group.state === "waiting" && reasons.size > 1;
    return [`      ${paint(undefined, needsReason ? `${wave}. ${group.reason}` : wave)}`];
  });
  return [`  ${label} ${paint(undefined, `${describeCommit(rollout)}: ${rollout.message}`)}`, ...waves];
}

function adviceLines(status: TargetStatus, paint: Paint): string[] {
  const worst = concernsOf(status).find(({ kind }) => kind === "failed" || kind === "degraded");
  return worst ? [`      ${paint(undefined, adviceOn(worst, status))}`] : [];
}

/** Units with the same health and cause share a line. */
function unitLines(units: readonly UnitStatus[], names: Names, paint: Paint): string[] {
  const groups = groupBy(units, ({ health, message }) => `${health} ${message}`);
  return capped([...groups.values()], (group) => {
    const [first] = group;
    const ids = group.map(({ name }) => name);
    const facts = group.length === 1 ? factsOn(first) : "";
    const health = paint(styled(first.health).style ?? "dim", first.health);
    return [`${health} ${paint(undefined, `${names.list(ids, MOST_NAMES)}: ${first.message}${facts}`)}`];
  });
}

function factsOn(unit: UnitStatus): string {
  if (!isAiling(unit)) return "";
  const facts = unit.since ? [`since ${readableTime(unit.since)}`] : [];
  if (unit.version) facts.push(`runs ${runningVersions(unit)}`, `wanted ${wantedVersion(unit) ?? "none"}`);
  if (unit.machines) facts.push(`${machinesReady(unit)} machines ready`);
  return facts.length > 0 ? ` (${facts.join("; ")})` : "";
}

function versionLines({ units }: TargetStatus, paint: Paint): string[] {
  const groups = groupByRunningVersion(units.filter(({ category }) => category === "cluster"));
  if (groups.every(({ version }) => version === UNKNOWN_VERSION)) return [];
  const counts = groups.map(({ version, units: clusters }) => `${clusters.length} on ${version}`);
  return [`  clusters by running version: ${paint(undefined, counts.join("; "))}`];
}
