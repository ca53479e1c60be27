import { isDeepStrictEqual } from "node:util";
import { count, shorten, shortRevision } from "../lib/text.ts";
import type { TargetStatus } from "../model/status.ts";
import { capped } from "./status-text.ts";
import { healthTally } from "./tally.ts";
import { printable } from "./terminal.ts";

export interface StatusChange {
  status: TargetStatus;
  before: TargetStatus | undefined;
}

const LONGEST_SUBJECT = 120;
const LONGEST_LINE = 240;

/** The subject says what changed, so that the branch's log reads as the fleet's history. */
export function commitMessage(changes: readonly StatusChange[]): string {
  const lines = changes.map((change) => `${change.status.target}: ${describe(change)}`);
  const details = changes.flatMap((change) =>
    capped(happenings(change), (line) => [shorten(`${change.status.target}: ${line}`, LONGEST_LINE)]),
  );
  const body = [...(lines.length > 1 ? lines : []), ...details].map(printable).join("\n");
  return `${printable(shorten(lines.join("; "), LONGEST_SUBJECT))}\n${body && `\n${body}\n`}`;
}

function happenings({ status, before }: StatusChange): string[] {
  const former = new Map(before?.units.map((unit) => [unit.name, unit]));
  const names = new Set(status.units.map(({ name }) => name));
  const stopped = new Set([...(before?.held ?? []), ...(before?.failed ?? [])].map(({ object }) => object));
  return [
    ...[...status.failed, ...status.held]
      .filter(({ object }) => !stopped.has(object))
      .map(({ object, reason }) => `${object}: ${reason}`),
    ...status.units.flatMap(({ name, health, details }) => {
      const old = former.get(name);
      const version = details?.version !== old?.details?.version && details?.version;
      return before && (old?.health !== health || version)
        ? `${name} is ${old ? "" : "new and "}${health}${version ? `, for version ${version}` : ""}`
        : [];
    }),
    ...[...former.keys()].filter((name) => !names.has(name)).map((name) => `${name} is gone`),
  ];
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
    `${status.state} at ${shortRevision(status.revision)}${status.subject && status.revision !== before?.revision ? ` (${status.subject})` : ""}`;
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
