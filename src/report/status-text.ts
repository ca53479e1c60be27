import { shortRevision, someOf } from "../lib/text.ts";
import { isError } from "../model/finding.ts";
import type { Obstacle, TargetStatus } from "../model/status.ts";
import { findingLines } from "./findings-text.ts";
import { byHealth, healthTally } from "./tally.ts";
import type { Paint } from "./terminal.ts";

const MOST_ROWS = 30;

export function capped<Row>(rows: readonly Row[], lines: (row: Row) => string[]): string[] {
  const more = rows.length > MOST_ROWS ? [`  and ${rows.length - MOST_ROWS} more`] : [];
  return [...rows.slice(0, MOST_ROWS).flatMap(lines), ...more];
}

export function headline({ target, state, revision, message }: TargetStatus, paint: Paint): string {
  const colour = state === "synced" ? "green" : ["unreachable", "invalid", "failed"].includes(state) ? "red" : "yellow";
  return `${paint("bold", target)}: ${paint(colour, state)} at ${paint(undefined, `${shortRevision(revision)}. ${message}`)}`;
}

export function obstacleLines(
  { failed, held, waiting }: Pick<TargetStatus, "failed" | "held" | "waiting">,
  paint: Paint,
): string[] {
  const lines =
    (label: string, colour: "red" | "yellow" | "dim") =>
    ({ object, reason, approval }: Obstacle) => [
      `  ${paint(colour, label)} ${paint("bold", object)}: ${paint(undefined, reason)}`,
      ...(approval ? [`      to approve, add under spec.approvals:  ${paint("cyan", approval)}`] : []),
    ];
  return [
    ...capped(failed, lines("failed", "red")),
    ...capped(held, lines("held", "yellow")),
    ...capped(waiting, lines("waiting", "dim")),
  ];
}

/** Everything below a target's headline. */
export function detailLines(status: TargetStatus, paint: Paint): string[] {
  const stopped = new Set([...status.failed, ...status.held, ...status.waiting].map(({ reason }) => reason));
  const unready = byHealth(status.units).filter(
    ({ health, message }) => health !== "ready" && message && !stopped.has(message),
  );
  const openDrift = status.drift.filter(({ corrected }) => !corrected);
  return [
    ...findingLines(status.findings.filter(isError), paint).map((line) => line && `  ${line}`),
    ...obstacleLines(status, paint),
    ...capped(status.pending, ({ object, action }) => [
      `  ${paint("yellow", "pending")} ${paint(undefined, `${action} ${object}`)}`,
    ]),
    ...capped(openDrift, ({ object, fields, by, at }) => {
      const what = fields.length > 0 ? `${someOf(fields.map(({ path }) => path))} changed by ${by}` : "deleted";
      return [`  ${paint("yellow", "drift")} ${paint(undefined, `${object}: ${what}, seen ${at}`)}`];
    }),
    `  units: ${paint(undefined, healthTally(status))}`,
    ...capped(unready, ({ name, health, message }) => [
      `    ${paint("dim", health)} ${paint(undefined, `${name}: ${message}`)}`,
    ]),
  ];
}
