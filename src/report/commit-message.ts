import { isDeepStrictEqual } from "node:util";
import type { TargetStatus } from "../model/status.ts";
import { count, shorten, shortRevision } from "../model/wording.ts";
import { healthTally } from "./tally.ts";
import { printable } from "./terminal.ts";

export interface StatusChange {
  status: TargetStatus;
  before: TargetStatus | undefined;
}

const LONGEST_SUBJECT = 120;

/** The subject says what changed, so that the branch's log reads as the fleet's history. */
export function commitMessage(changes: readonly StatusChange[]): string {
  const lines = changes.map((change) => printable(`${change.status.target}: ${describe(change)}`));
  const subject = shorten(lines.join("; "), LONGEST_SUBJECT);
  return lines.length > 1 ? `${subject}\n\n${lines.join("\n")}\n` : `${subject}\n`;
}

function describe({ status, before }: StatusChange): string {
  if (status.retired) return "no longer a target";
  const isKnown = (item: object, known: readonly object[] = []) => known.some((each) => isDeepStrictEqual(each, item));
  const [drift, ...moreDrift] = status.drift.filter((each) => !isKnown(each, before?.drift));
  const driftNews =
    drift &&
    `${drift.corrected ? "corrected" : "found"} drift on ${moreDrift.length > 0 ? count(moreDrift.length + 1, "object") : drift.object}`;
  const stateNews =
    (status.state !== before?.state || status.revision !== before.revision) &&
    `${status.state} at ${shortRevision(status.revision)}`;
  return [stateNews, driftNews].filter(Boolean).join(", ") || describeUnits(status, before);
}

function describeUnits(status: TargetStatus, before: TargetStatus | undefined): string {
  const former = new Map(before?.units.map((unit) => [unit.name, unit]));
  const [unit, ...others] = status.units.filter((each) => !isDeepStrictEqual(each, former.get(each.name)));
  if (!unit) return status.message;
  return others.length > 0
    ? `units now ${healthTally(status)}`
    : `${unit.name} is ${unit.health}${unit.message && ` (${unit.message})`}`;
}
