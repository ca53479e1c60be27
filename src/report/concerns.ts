// Works out what a reader must know about a target: what is wrong, and what is only under way.

import { groupBy, memoized } from "../lib/collections.ts";
import { isError } from "../model/finding.ts";
import type { CommitInfo } from "../model/rollout.ts";
import { isOpen } from "../model/rollout.ts";
import type { Obstacle, TargetState, TargetStatus, UnitStatus } from "../model/status.ts";
import { describeDrift, unexplainedWaits } from "./facts.ts";
import { approvableFirst } from "./holds.ts";
import { byTrouble, groupingByTrouble } from "./tally.ts";
import type { Units } from "./unit-changes.ts";

/** Each of these needs a person. They are in the order in which a reader should deal with them. */
export const TROUBLES = [
  "unreachable",
  "failed",
  "degraded",
  "unseen",
  "halted",
  "invalid",
  "error",
  "refused",
  "held",
  "blocked",
  "drift",
  "pending",
] as const;

/** These need only time, or were asked for. */
export const ACTIVITIES = ["rollout", "suspended", "waiting", "unready"] as const;

export type ConcernKind = (typeof TROUBLES)[number] | (typeof ACTIVITIES)[number];

/** One cause, with everything that it affects. */
export interface Concern {
  kind: ConcernKind;
  /** The ids of units or objects, or an error's file and line. It is empty if the concern is the whole target's. */
  subjects: readonly string[];
  cause: string;
  /** When the first of its subjects came into this state. */
  since?: string;
  /** The commit of a rollout. */
  commit?: CommitInfo;
  canBeApproved?: boolean;
}

const ORDER: readonly ConcernKind[] = [...TROUBLES, ...ACTIVITIES];
/** In these states, the target's message may have a cause that no object has. */
const TARGET_KINDS: Partial<Record<TargetState, ConcernKind>> = {
  unreachable: "unreachable",
  invalid: "invalid",
  blocked: "blocked",
  suspended: "suspended",
};

export function worstFirst(a: Concern, b: Concern): number {
  return ORDER.indexOf(a.kind) - ORDER.indexOf(b.kind);
}

export function isTrouble({ kind }: Concern): boolean {
  return TROUBLES.some((trouble) => trouble === kind);
}

/** The worst comes first. A retired target has none, as nothing watches it. */
export const concernsOf = memoized((status: TargetStatus): readonly Concern[] => {
  if (status.retired) return [];
  const concerns = [
    ...targetConcerns(status),
    ...unitConcerns(status),
    ...rolloutConcerns(status),
    ...obstacleConcerns("refused", status.failed),
    ...obstacleConcerns("held", approvableFirst(decisive(status.held))),
    ...obstacleConcerns("waiting", unexplainedWaits(status)),
    ...differences(status),
  ];
  return concerns.sort(worstFirst);
});

export function hasTrouble(status: TargetStatus): boolean {
  return concernsOf(status).some(isTrouble);
}

function targetConcerns({ state, message, findings, waiting, awaitsCluster }: TargetStatus): Concern[] {
  const concerns = findings
    .filter(isError)
    .map(({ file, line, message }): Concern => ({ kind: "error", subjects: [`${file}:${line}`], cause: message }));
  const kind = TARGET_KINDS[state];
  if (kind) concerns.push({ kind, subjects: [], cause: message });
  if (state === "waiting" && waiting.length === 0) {
    concerns.push({
      kind: "waiting",
      subjects: [],
      cause: awaitsCluster ? message : "Some changes are still being applied.",
    });
  }
  return concerns;
}

/** A plain object takes its health from the obstacle in its way. It is then told of once, as that obstacle. */
export function unitsToExplain(status: TargetStatus): UnitStatus[] {
  const reasons = reasonsIn(status);
  return byTrouble(status.units).filter(({ health, message }) => health !== "ready" && !reasons.has(message));
}

function reasonsIn({ failed, held, waiting }: TargetStatus): Set<string> {
  return new Set([...failed, ...held, ...waiting].map(({ reason }) => reason));
}

const byCause = groupingByTrouble(({ health, message }) => (health === "ready" ? health : `${health} ${message}`));

/** The units that are not ready. Those with the same health and message share a cause. */
const causesAmong = memoized((units: Units) =>
  [...byCause(units).values()]
    .filter(([{ health }]) => health !== "ready")
    .map((group) => ({ first: group[0], subjects: group.map(({ name }) => name), since: earliestSince(group) })),
);

function earliestSince(units: Units): string | undefined {
  let earliest: string | undefined;
  for (const { since } of units) {
    if (since !== undefined && (earliest === undefined || since < earliest)) earliest = since;
  }
  return earliest;
}

function unitConcerns(status: TargetStatus): Concern[] {
  const reasons = reasonsIn(status);
  return causesAmong(status.units).flatMap(({ first, subjects, since }) => {
    const kind = kindOfUnit(first, status);
    return kind && !reasons.has(first.message)
      ? [{ kind, subjects, cause: first.message, ...(since && { since }) }]
      : [];
  });
}

function kindOfUnit({ health, message }: UnitStatus, { state }: TargetStatus): ConcernKind | undefined {
  if (health === "failed" || health === "degraded") return health;
  if (health === "unmanaged") return undefined;
  if (health !== "unknown") return "unready";
  // A unit that was ailing when we lost sight of it says so in its message. The outage must not hide that.
  return message && (state === "unreachable" || state === "invalid") ? "unseen" : undefined;
}

function rolloutConcerns({ rollouts = [] }: TargetStatus): Concern[] {
  return rollouts.filter(isOpen).map((rollout) => ({
    kind: rollout.state === "halted" ? "halted" : "rollout",
    subjects: [],
    cause: rollout.message,
    commit: rollout,
  }));
}

/** A cluster with five held objects is one decision. Its other objects only follow the ones that can be approved. */
function decisive(held: readonly Obstacle[]): Obstacle[] {
  return [...groupBy(held, ({ object, unit }) => unit ?? object)].flatMap(([unit, group]) => {
    const approvable = group.filter(({ approval }) => approval);
    return approvable.length > 0 ? approvable : [group.find(({ object }) => object === unit) ?? group[0]];
  });
}

function obstacleConcerns(kind: ConcernKind, obstacles: readonly Obstacle[]): Concern[] {
  return [...groupBy(obstacles, ({ reason }) => reason)].map(([cause, group]) => ({
    kind,
    subjects: [...new Set(group.map(({ object }) => object))],
    cause,
    canBeApproved: group.some(({ approval }) => approval),
  }));
}

/** Differences between git and the target that were only reported. */
function differences({ drift, pending, state }: TargetStatus): Concern[] {
  const open = drift.filter(({ corrected }) => !corrected);
  const concerns = [...groupBy(open, describeDrift)].map(
    ([cause, group]): Concern => ({ kind: "drift", subjects: group.map(({ object }) => object), cause }),
  );
  // On a suspended target, changes are meant to stay unapplied.
  if (pending.length > 0 && state !== "suspended") {
    concerns.push({ kind: "pending", subjects: pending.map(({ object }) => object), cause: "This run only reports." });
  }
  return concerns;
}
