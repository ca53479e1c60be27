// What the status branch tells an offline plan: which commit each unit was last applied from, and why it has not moved.

import type { DesiredFleet } from "../desired/fleet.ts";
import { isObject, type Json, listAt, valueAt } from "../lib/json.ts";
import { appliedFrom, type TargetStatus, type UnitStatus } from "../model/status.ts";

/** "later" is a commit that comes after the base revision. "missing" is one that the checkout lacks. */
export type ReportedCommit = DesiredFleet | "later" | "missing";

export interface Reports {
  /** The name under which the status branch was read, and its commit. */
  ref: string;
  revision: string;
  statuses: ReadonlyMap<string, TargetStatus>;
  /** Has each of `commitsNamedBy` the statuses. */
  commits: ReadonlyMap<string, ReportedCommit>;
}

/** In these states the newest commit has not been tried, so no list names what it would change. */
const UNTRIED_STATES: readonly string[] = ["invalid", "unreachable"];
const COMMIT_ID = /^[\da-f]{40}(?:[\da-f]{24})?$/;

export function commitsNamedBy(status: TargetStatus): string[] {
  const commits = isFromEarlierRelease(status)
    ? [status.revision, status.appliedRevision]
    : [usualCommit(status), ...status.units.map((unit) => appliedFrom(status, unit))];
  return [...new Set(commits)].filter((commit) => commit !== null);
}

/** The commit for a unit that the status does not list. Null if nothing has been applied. */
export function usualCommit(status: TargetStatus): string | null {
  if (status.appliedFrom !== undefined) return status.appliedFrom;
  return isFromEarlierRelease(status) && UNTRIED_STATES.includes(status.state)
    ? status.appliedRevision
    : status.revision;
}

/** Maps each listed unit to its commit. `unitOf` gives the unit that an object belongs to. */
export function commitsByUnit(status: TargetStatus, unitOf: (id: string) => string): Map<string, string | null> {
  if (!isFromEarlierRelease(status)) return new Map(status.units.map((unit) => [unit.name, appliedFrom(status, unit)]));
  const { held, failed, waiting, pending } = status;
  const behind = new Set([...held, ...failed, ...waiting, ...pending].map(({ object }) => unitOf(object)));
  const usual = usualCommit(status);
  return new Map(status.units.map(({ name }) => [name, behind.has(name) ? status.appliedRevision : usual]));
}

/** Such a status names no commit for a single unit. */
export function isFromEarlierRelease({ appliedFrom, committedAt, units }: TargetStatus): boolean {
  if (appliedFrom !== undefined || committedAt !== undefined) return false;
  return units.every((unit) => unit.appliedFrom === undefined && unit.applying === undefined);
}

/** Why git's version of a unit is not live. `objects` are those of its objects that differ. */
export function reasonNotApplied(
  status: TargetStatus,
  unit: UnitStatus | undefined,
  objects: readonly string[],
): string {
  if (unit?.applying) return unit.applying.reason;
  const obstacles = [...status.failed, ...status.held, ...status.waiting];
  const obstacle =
    obstacles.find(({ object }) => object === unit?.name) ?? obstacles.find(({ object }) => objects.includes(object));
  if (obstacle) return obstacle.reason;
  const stopsEverything = [...UNTRIED_STATES, "suspended", "drifted"].includes(status.state);
  return stopsEverything ? status.message : "The status branch has not reported on it yet.";
}

/** Anyone who may push can edit the branch, so each field that a plan reads is checked for its type. */
export function isWellFormed(status: TargetStatus): boolean {
  const value = status as unknown as Json;
  const obstacles = ["held", "failed", "waiting"].flatMap((list) => listAt(value, list));
  return (
    fits(value, { revision: isCommit, appliedRevision: isCommitOrNull, appliedFrom: optional(isCommitOrNull) }) &&
    fits(value, { state: isText, message: isText, settling: optional(listOf(isText)) }) &&
    fits(value, { units: listOf(isUnit), rollouts: optional(listOf(isRollout)) }) &&
    obstacles.every((obstacle) => fits(obstacle, { object: isText, reason: isText })) &&
    listAt(value, "pending").every((change) => fits(change, { object: isText }))
  );
}

type Check = (value: Json | undefined) => boolean;

const isText: Check = (value) => typeof value === "string";
const isCommit: Check = (value) => typeof value === "string" && COMMIT_ID.test(value);
const isTime: Check = (value) => typeof value === "string" && !Number.isNaN(Date.parse(value));
const isCommitOrNull: Check = (value) => value === null || isCommit(value);

function optional(check: Check): Check {
  return (value) => value === undefined || check(value);
}

function listOf(check: Check): Check {
  return (value) => Array.isArray(value) && value.every(check);
}

function fits(value: Json | undefined, checks: Readonly<Record<string, Check>>): boolean {
  return isObject(value) && Object.entries(checks).every(([field, check]) => check(valueAt(value, field)));
}

function isUnit(unit: Json | undefined): boolean {
  return fits(unit, {
    name: isText,
    health: isText,
    message: isText,
    since: optional(isTime),
    appliedFrom: optional(isCommitOrNull),
    applying: optional((applying) => fits(applying, { reason: isText })),
    details: optional((details) => isObject(details) && Object.values(details).every(isText)),
  });
}

function isRollout(rollout: Json | undefined): boolean {
  return fits(rollout, { revision: isCommit, clusters: listOf((turn) => fits(turn, { name: isText, state: isText })) });
}
