// Formats the status of a target for the terminal.

import { shortRevision, someOf } from "../lib/text.ts";
import { isError } from "../model/finding.ts";
import type { Drift, Obstacle, TargetState, TargetStatus, UnitStatus } from "../model/status.ts";
import { findingLines } from "./findings-text.ts";
import { byHealth, healthTally } from "./tally.ts";
import type { Paint, Style } from "./terminal.ts";

const MOST_ROWS = 30;
const ERROR_STATES: readonly TargetState[] = ["unreachable", "invalid", "failed"];

/** Returns the lines of the first rows. If some rows are left out, a last line says how many. */
export function capped<Row>(rows: readonly Row[], linesOf: (row: Row) => string[]): string[] {
  const lines = rows.slice(0, MOST_ROWS).flatMap(linesOf);
  if (rows.length > MOST_ROWS) lines.push(`  and ${rows.length - MOST_ROWS} more`);
  return lines;
}

/** Returns one line with the target's name, state, commit and message. */
export function headline({ target, state, revision, message }: TargetStatus, paint: Paint): string {
  const rest = paint(undefined, `${shortRevision(revision)}. ${message}`);
  return `${paint("bold", target)}: ${paint(colourOfState(state), state)} at ${rest}`;
}

function colourOfState(state: TargetState): Style {
  if (state === "synced") return "green";
  return ERROR_STATES.includes(state) ? "red" : "yellow";
}

/** Lists the objects that have failed, are held or are waiting, each with its reason. */
export function obstacleLines(
  { failed, held, waiting }: Pick<TargetStatus, "failed" | "held" | "waiting">,
  paint: Paint,
): string[] {
  function linesOf(label: string, style: Style, { object, reason, approval }: Obstacle): string[] {
    const lines = [`  ${paint(style, label)} ${paint("bold", object)}: ${paint(undefined, reason)}`];
    if (approval) lines.push(`      to approve, add under spec.approvals:  ${paint("cyan", approval)}`);
    return lines;
  }
  return [
    ...capped(failed, (obstacle) => linesOf("failed", "red", obstacle)),
    ...capped(held, (obstacle) => linesOf("held", "yellow", obstacle)),
    ...capped(waiting, (obstacle) => linesOf("waiting", "dim", obstacle)),
  ];
}

/** Returns everything that is printed below a target's headline. */
export function detailLines(status: TargetStatus, paint: Paint): string[] {
  const errorLines = findingLines(status.findings.filter(isError), paint);
  const openDrift = status.drift.filter(({ corrected }) => !corrected);
  return [
    ...errorLines.map((line) => (line === "" ? line : `  ${line}`)),
    ...obstacleLines(status, paint),
    ...capped(status.pending, ({ object, action }) => [
      `  ${paint("yellow", "pending")} ${paint(undefined, `${action} ${object}`)}`,
    ]),
    ...capped(openDrift, (drift) => [`  ${paint("yellow", "drift")} ${paint(undefined, describeDrift(drift))}`]),
    ...capped(status.warnings ?? [], ({ object, message }) => [
      `  ${paint("yellow", "warning")} ${paint(undefined, `${object}: ${message}`)}`,
    ]),
    `  units: ${paint(undefined, healthTally(status))}`,
    ...capped(unitsToExplain(status), ({ name, health, message }) => [
      `    ${paint("dim", health)} ${paint(undefined, `${name}: ${message}`)}`,
    ]),
  ];
}

function describeDrift({ object, fields, by, at }: Drift): string {
  const paths = fields.map(({ path }) => path);
  const change = paths.length > 0 ? `${someOf(paths)} changed by ${by}` : "deleted";
  return `${object}: ${change}, seen ${at}`;
}

/** Returns the units that are not ready, unless their message is empty or was printed with an obstacle. */
function unitsToExplain({ units, failed, held, waiting }: TargetStatus): UnitStatus[] {
  const printedReasons = new Set([...failed, ...held, ...waiting].map(({ reason }) => reason));
  return byHealth(units).filter(({ health, message }) => health !== "ready" && message && !printedReasons.has(message));
}
