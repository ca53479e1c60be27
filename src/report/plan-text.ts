import { groupBy } from "../lib/collections.ts";
import { count, someOf } from "../lib/text.ts";
import { type Finding, isError } from "../model/finding.ts";
import type { GroupImpact, Pool } from "../model/machines.ts";
import type { Change, OfflinePlan } from "../model/offline-plan.ts";
import { SIGNS } from "./changes.ts";
import { findingLines } from "./findings-text.ts";
import { obstacleLines } from "./status-text.ts";
import type { Paint } from "./terminal.ts";

const MACHINE_WORDS = {
  replaced: "replaced",
  removed: "removed",
  upgradedInPlace: "upgraded in place",
  added: "added",
} as const;
const MOST_NAMES = 20;

function machinePhrase(groups: readonly GroupImpact[]): string {
  const amounts = Object.entries(MACHINE_WORDS).map(
    ([field, word]) =>
      [groups.reduce((sum, group) => sum + group[field as keyof typeof MACHINE_WORDS], 0), word] as const,
  );
  const phrases = amounts
    .filter(([amount]) => amount > 0)
    .map(([amount, word], index) => `${index === 0 ? count(amount, "machine") : amount} ${word}`);
  return phrases.join(", ");
}

export function verdict({ changes, held, unplanned }: OfflinePlan, findings: readonly Finding[]): string {
  const errors = findings.filter(isError).length;
  const decisions = held.filter(({ approval }) => approval).length || held.length;
  const parts = [
    errors > 0 && count(errors, "error"),
    unplanned.length > 0 && `no plan for ${someOf(unplanned)} until those are fixed`,
    changes.length > 0 &&
      `${count(changes.length, "unit changes", "units change")}: ${machinePhrase(changes.flatMap(({ groups }) => groups)) || "no machine is touched"}`,
    decisions > 0 && `${decisions} held`,
  ];
  return `${parts.filter(Boolean).join("; ") || "No changes"}.`;
}

/** What destroys most comes first. */
export function byHarm(changes: readonly Change[]): Change[] {
  const harm = ({ machines, action }: Change) => machines.removed + machines.replaced + Number(action === "delete") / 2;
  return changes.toSorted((a, b) => harm(b) - harm(a));
}

/** Pools matter where machines or servers change. */
export function relevantPools({ pools, changes }: OfflinePlan): OfflinePlan["pools"] {
  const touched = new Set(changes.flatMap(({ target, groups }) => (groups.length > 0 ? target : [])));
  return pools.filter(({ target, becomeClaimable }) => touched.has(target) || becomeClaimable.length > 0);
}

export function sparesPhrase({ spares }: Pick<Pool, "spares">): string {
  return spares.map(({ group, spare }) => `${group} ${spare || "none"}`).join(", ");
}

export function offlinePlanLines(forecast: OfflinePlan, findings: readonly Finding[], paint: Paint): string[] {
  const targets = new Set([...forecast.changes, ...forecast.held].map(({ target }) => target));
  const changes = groupBy(byHarm(forecast.changes), ({ target }) => target);
  const sections = [...targets].flatMap((name) => [
    paint("bold", `Target ${name}`),
    ...(changes.get(name) ?? []).flatMap((change) => changeLines(change, paint)),
    ...obstacleLines(
      {
        failed: [],
        waiting: forecast.waiting.filter(({ target }) => target === name),
        held: forecast.held.filter(({ target }) => target === name),
      },
      paint,
    ),
    ...relevantPools(forecast)
      .filter(({ target }) => target === name)
      .flatMap((pool) => poolLines(pool, paint)),
    "",
  ]);
  return [...findingLines(findings, paint), ...sections, paint("bold", verdict(forecast, findings))];
}

function changeLines({ unit, action, groups, permissions, objects }: Change, paint: Paint): string[] {
  const [colour, sign] = SIGNS[action];
  const machines = machinePhrase(groups);
  const why = (group: GroupImpact) => (action === "update" ? ` (${group.reasons.join("; ")})` : "");
  return [
    `  ${paint(colour, `${sign} ${unit}`)}${machines && `: ${paint("bold", machines)}`}`,
    ...groups.map(
      (group) => `      ${paint(undefined, `${group.name}: ${machinePhrase([group]) || "no machines"}${why(group)}`)}`,
    ),
    ...permissions.map((permission) => `      ${paint("yellow", permission)}`),
    ...objects
      .filter(({ object }) => action === "update" && object !== unit)
      .map((each) => `      ${paint("dim", `${SIGNS[each.action][1]} ${each.object}`)}`),
  ];
}

function poolLines(pool: OfflinePlan["pools"][number], paint: Paint): string[] {
  const lines = [
    `  pool ${pool.name}: ${pool.used} of ${count(pool.servers, "server")} in use`,
    pool.spares.length > 0 && `      spares: ${sparesPhrase(pool)}`,
    pool.becomeClaimable.length > 0 && `      may now be picked and wiped: ${someOf(pool.becomeClaimable, MOST_NAMES)}`,
  ];
  return lines.flatMap((line) => (line ? paint(undefined, line) : []));
}
