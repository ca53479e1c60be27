// Formats an offline plan for the terminal, and holds the phrases that its Markdown form also uses.

import { groupBy } from "../lib/collections.ts";
import { count, someOf } from "../lib/text.ts";
import { type Finding, isError } from "../model/finding.ts";
import type { GroupImpact, Pool } from "../model/machines.ts";
import type { Change, OfflinePlan } from "../model/offline-plan.ts";
import { ACTION_STYLES } from "./changes.ts";
import { findingLines } from "./findings-text.ts";
import { obstacleLines } from "./status-text.ts";
import type { Paint } from "./terminal.ts";

/** These are the things that can happen to a machine, in the order in which they are listed. */
const MACHINE_EFFECTS = [
  { field: "replaced", words: "replaced" },
  { field: "removed", words: "removed" },
  { field: "upgradedInPlace", words: "upgraded in place" },
  { field: "added", words: "added" },
] as const;
const MOST_NAMES = 20;

/** Returns a phrase such as "3 machines replaced, 1 added". It is empty if no machine is touched. */
function machinePhrase(groups: readonly GroupImpact[]): string {
  const phrases: string[] = [];
  for (const { field, words } of MACHINE_EFFECTS) {
    const total = groups.reduce((sum, group) => sum + group[field], 0);
    if (total > 0) {
      const amount = phrases.length === 0 ? count(total, "machine") : total;
      phrases.push(`${amount} ${words}`);
    }
  }
  return phrases.join(", ");
}

/** Sums up a plan in one sentence, such as "2 units change: 3 machines replaced; 1 held." */
export function verdict({ changes, held, unplanned, kept }: OfflinePlan, findings: readonly Finding[]): string {
  const parts: string[] = [];
  const errors = findings.filter(isError).length;
  if (errors > 0) parts.push(count(errors, "error"));
  if (unplanned.length > 0) parts.push(`no plan for ${someOf(unplanned)} until those are fixed`);
  if (changes.length > 0) {
    const machines = machinePhrase(changes.flatMap(({ groups }) => groups)) || "no machine is touched";
    parts.push(`${count(changes.length, "unit changes", "units change")}: ${machines}`);
  }
  if (kept.length > 0) parts.push(`${count(kept.length, "object")} kept and no longer managed`);
  if (held.length > 0) {
    // If some holds can be approved, only those are counted. The others wait for the same decisions.
    const approvable = held.filter(({ approval }) => approval).length;
    parts.push(`${approvable > 0 ? approvable : held.length} held`);
  }
  return parts.length > 0 ? `${parts.join("; ")}.` : "No changes.";
}

/** Sorts changes by the number of machines that they remove or replace. If that is equal, a deletion comes first. */
export function mostDestructiveFirst(changes: readonly Change[]): Change[] {
  return changes.toSorted((a, b) => harmOf(b) - harmOf(a));
}

function harmOf({ machines, action }: Change): number {
  const lostMachines = machines.removed + machines.replaced;
  // A deletion weighs less than one machine, so it only breaks a tie.
  return action === "delete" ? lostMachines + 0.5 : lostMachines;
}

/** Returns the pools worth showing: those of a target whose machines change, and those with newly claimable servers. */
export function relevantPools({ pools, changes }: OfflinePlan): OfflinePlan["pools"] {
  const machineChanges = changes.filter(({ groups }) => groups.length > 0);
  const touchedTargets = new Set(machineChanges.map(({ target }) => target));
  return pools.filter(({ target, becomeClaimable }) => touchedTargets.has(target) || becomeClaimable.length > 0);
}

/** Lists each machine group of a pool with its number of spare servers, or with "none". */
export function sparesPhrase({ spares }: Pick<Pool, "spares">): string {
  return spares.map(({ group, spare }) => `${group} ${spare || "none"}`).join(", ");
}

/** Returns the output of `plan`: the findings, a section for each target that has changes or holds, and the verdict. */
export function offlinePlanLines(plan: OfflinePlan, findings: readonly Finding[], paint: Paint): string[] {
  const targets = new Set([...plan.changes, ...plan.kept, ...plan.held].map(({ target }) => target));
  const changesByTarget = groupBy(mostDestructiveFirst(plan.changes), ({ target }) => target);
  const pools = relevantPools(plan);

  function targetLines(name: string): string[] {
    const isOfTarget = ({ target }: { target: string }) => target === name;
    const changes = changesByTarget.get(name) ?? [];
    const obstacles = { failed: [], waiting: plan.waiting.filter(isOfTarget), held: plan.held.filter(isOfTarget) };
    return [
      paint("bold", `Target ${name}`),
      ...changes.flatMap((change) => unitChangeLines(change, paint)),
      ...plan.kept
        .filter(isOfTarget)
        .map(({ object }) => `  ${paint(undefined, `= ${object}: kept, and no longer managed`)}`),
      ...obstacleLines(obstacles, paint),
      ...pools.filter(isOfTarget).flatMap((pool) => poolLines(pool, paint)),
      "",
    ];
  }

  const sections = [...targets].flatMap(targetLines);
  const notes = plan.notes.map((note) => paint("dim", note));
  return [...findingLines(findings, paint), ...sections, ...notes, paint("bold", verdict(plan, findings))];
}

function unitChangeLines({ unit, action, groups, permissions, objects }: Change, paint: Paint): string[] {
  const { colour, sign } = ACTION_STYLES[action];
  const title = paint(colour, `${sign} ${unit}`);
  const machines = machinePhrase(groups);
  const lines = [machines ? `  ${title}: ${paint("bold", machines)}` : `  ${title}`];

  for (const group of groups) {
    const effect = machinePhrase([group]) || "no machines";
    const reasons = action === "update" ? ` (${group.reasons.join("; ")})` : "";
    lines.push(`      ${paint(undefined, `${group.name}: ${effect}${reasons}`)}`);
  }
  for (const permission of permissions) {
    lines.push(`      ${paint("yellow", permission)}`);
  }
  // When a whole unit is created or deleted, its members need no lines of their own.
  const members = action === "update" ? objects.filter(({ object }) => object !== unit) : [];
  for (const member of members) {
    lines.push(`      ${paint("dim", `${ACTION_STYLES[member.action].sign} ${member.object}`)}`);
  }
  return lines;
}

function poolLines(pool: OfflinePlan["pools"][number], paint: Paint): string[] {
  const lines = [`  pool ${pool.name}: ${pool.used} of ${count(pool.servers, "server")} in use`];
  if (pool.spares.length > 0) lines.push(`      spares: ${sparesPhrase(pool)}`);
  if (pool.becomeClaimable.length > 0) {
    lines.push(`      may now be picked and wiped: ${someOf(pool.becomeClaimable, MOST_NAMES)}`);
  }
  return lines.map((line) => paint(undefined, line));
}
