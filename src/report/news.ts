// Says what is new between two statuses of a target, and how urgent that is. The worst comes first, with its cause.

import { groupBy } from "../lib/collections.ts";
import { capitalize, shorten, shortRevision, someOf } from "../lib/text.ts";
import { isError } from "../model/finding.ts";
import { isOpen } from "../model/rollout.ts";
import { describeId, describeIds, shortNamer } from "../model/short-names.ts";
import type { TargetState, TargetStatus, UnitStatus } from "../model/status.ts";
import { isAiling } from "../model/unit.ts";
import { type Units, withoutShared } from "./unit-changes.ts";

export type NewsSeverity = (typeof SEVERITIES)[number];

export interface News {
  /** Of what is new. Trouble that has been told before does not page again. */
  severity: NewsSeverity;
  sentences: string[];
  /** The units that were failed or degraded, and are ready again. */
  recovered: UnitStatus[];
}

interface Item {
  severity: NewsSeverity;
  sentence: string;
}

const SEVERITIES = ["critical", "warning", "info"] as const;
const TROUBLED_STATES: readonly TargetState[] = ["unreachable", "invalid", "failed", "blocked", "held"];
const MOST_CAUSES = 3;
const LONGEST_CAUSE = 300;

/** Undefined if there is nothing to tell. */
export function newsBetween(before: TargetStatus | undefined, status: TargetStatus): News | undefined {
  const units = withoutShared(before?.units, status.units);
  const former = new Map(units.before.map((unit) => [unit.name, unit]));
  const newlyAiling = new Set(
    units.after.filter((unit) => isAiling(unit) && former.get(unit.name)?.health !== unit.health),
  );
  const recovered = units.after.filter((unit) => isWell(unit) && wasTroubled(former.get(unit.name)));

  const items = [
    ...troubleItems([...newlyAiling]),
    ...stateItems(before, status),
    ...recoveryItems(recovered, former, units.after),
    ...rolloutItems(before, status),
  ].sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  const [worst] = items;
  if (!worst) return undefined;

  const lasting = status.units.filter((unit) => isAiling(unit) && !newlyAiling.has(unit));
  const reminder = lasting.length > 0 ? [`Still failed or degraded: ${named(lasting)}.`] : [];
  return { severity: worst.severity, sentences: [...items.map(({ sentence }) => sentence), ...reminder], recovered };
}

/** A unit that is left alone for a hot-fix shows as suspended, and remembers that it is ready underneath. */
function isWell({ health, readyWith }: UnitStatus): boolean {
  return health === "ready" || (health === "suspended" && readyWith !== undefined && !readyWith.lost);
}

/** An outage is remembered while the target cannot be reached, too. */
function wasTroubled(unit: UnitStatus | undefined): boolean {
  return unit !== undefined && (isAiling(unit) || unit.readyWith?.lost === true);
}

function named(units: readonly UnitStatus[]): string {
  const ids = units.map(({ name }) => name);
  return ids.length === 1 ? describeIds(ids) : `${describeIds(ids)} (${someOf(ids.map(shortNamer(ids)))})`;
}

function sentenceWith(start: string, cause: string): string {
  return cause ? `${capitalize(start)}: ${shorten(cause.replace(/\.$/, ""), LONGEST_CAUSE)}.` : `${capitalize(start)}.`;
}

function verbFor(units: readonly UnitStatus[], one: string, several: string): string {
  return `${named(units)} ${units.length === 1 ? one : several}`;
}

/** Units with the same health and cause share a sentence. */
function troubleItems(units: readonly UnitStatus[]): Item[] {
  const isCluster = ({ category }: UnitStatus) => category === "cluster";
  const clustersFirst = units.toSorted((a, b) => Number(isCluster(b)) - Number(isCluster(a)));
  const groups = [...groupBy(clustersFirst, ({ health, message }) => `${health} ${message}`).values()];
  const items = groups.slice(0, MOST_CAUSES).map((group): Item => {
    const [{ health, message }] = group;
    const start =
      health === "failed" ? verbFor(group, "has failed", "have failed") : verbFor(group, "is degraded", "are degraded");
    return { severity: group.some(isCluster) ? "critical" : "warning", sentence: sentenceWith(start, message) };
  });
  const others = groups.slice(MOST_CAUSES).flat();
  if (others.length > 0) items.push({ severity: "warning", sentence: `Also failed or degraded: ${named(others)}.` });
  return items;
}

function stateItems(before: TargetStatus | undefined, status: TargetStatus): Item[] {
  const { state, message, target } = status;
  const known = new Set([...(before?.failed ?? []), ...(before?.held ?? [])].map(({ object }) => object));
  const hasNewObstacle = [...status.failed, ...status.held].some(({ object }) => !known.has(object));
  if (state === before?.state && !hasNewObstacle) return [];
  if (TROUBLED_STATES.includes(state)) {
    const sentence = [...causeOf(status, known), message].join(" ");
    return [{ severity: state === "unreachable" ? "critical" : "warning", sentence }];
  }
  const hasRecovered = before !== undefined && TROUBLED_STATES.includes(before.state);
  return [
    {
      severity: "info",
      sentence: hasRecovered ? `Recovered: target ${target} is no longer ${before.state}. ${message}` : message,
    },
  ];
}

/** The first error, or else the first obstacle that is new. The message of an unreachable target is its cause. */
function causeOf({ state, findings, failed, held }: TargetStatus, known: ReadonlySet<string>): string[] {
  if (state === "unreachable") return [];
  const error = findings.find(isError);
  if (error) return [`${error.file}:${error.line}: ${shorten(error.message, LONGEST_CAUSE)}.`];
  const obstacles = [...failed, ...held.filter(({ approval }) => approval), ...held];
  const obstacle = obstacles.find(({ object }) => !known.has(object)) ?? obstacles[0];
  return obstacle ? [sentenceWith(describeId(obstacle.object), obstacle.reason)] : [];
}

/** Only a unit that is ready has recovered. One that cannot be seen may be as bad as before. */
function recoveryItems(
  recovered: readonly UnitStatus[],
  former: ReadonlyMap<string, UnitStatus>,
  units: Units,
): Item[] {
  const current = new Map(units.map((unit) => [unit.name, unit]));
  const wereAiling = [...former.values()].filter(isAiling);
  const gone = wereAiling.filter(({ name }) => !current.has(name));
  const retrying = wereAiling.filter(({ name }) => current.get(name)?.health === "progressing");
  const sentences = [
    recovered.length > 0 && `Recovered: ${verbFor(recovered, "is", "are")} ready again.`,
    retrying.length > 0 && `${capitalize(verbFor(retrying, "is", "are"))} making progress again.`,
    gone.length > 0 && `${capitalize(verbFor(gone, "was in trouble, and is", "were in trouble, and are"))} gone.`,
  ];
  return sentences.filter((sentence) => sentence !== false).map((sentence) => ({ severity: "info", sentence }));
}

function rolloutItems(before: TargetStatus | undefined, { rollouts = [] }: TargetStatus): Item[] {
  const formerStates = new Map(before?.rollouts?.map(({ revision, state }) => [revision, state]));
  return rollouts
    .filter((rollout) => rollout.state !== formerStates.get(rollout.revision))
    .filter((rollout) => rollout.state === "halted" || (!isOpen(rollout) && rollout.state !== "superseded"))
    .map(({ revision, state }) => ({
      severity: state === "halted" ? "warning" : "info",
      sentence: `The rollout of ${shortRevision(revision)} ${state === "halted" || state === "failed" ? "has" : "is"} ${state}.`,
    }));
}
