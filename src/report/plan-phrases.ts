// The sentences of an offline plan, which its text and its Markdown share.

import { groupBy } from "../lib/collections.ts";
import { count, someOf } from "../lib/text.ts";
import { type Finding, isError } from "../model/finding.ts";
import type { GroupImpact, Pool } from "../model/machines.ts";
import type { Cancellation, Change, EarlierChange, OfflinePlan, Pin, PlannedRollout } from "../model/offline-plan.ts";
import { shortNamer } from "../model/short-names.ts";
import { byReason, commonText, type Group, type Placed } from "./alike.ts";
import { decisiveHolds } from "./holds.ts";
import { namesAmong, withShortIds } from "./names.ts";
import { nounOf } from "./namesakes.ts";

/** These are the things that can happen to a machine, in the order in which they are listed. */
const MACHINE_EFFECTS = [
  { field: "replaced", words: "replaced" },
  { field: "removed", words: "removed" },
  { field: "upgradedInPlace", words: "upgraded in place" },
  { field: "added", words: "added" },
] as const;
export const MOST_NAMES = 12;
const MOST_WAVES = 12;

/** Matches the "2 clusters" of "2 clusters: a, b". */
const LEADING_COUNT = /^\d+ [^:]+(?=:)/;

/** Only a finding on a change is known to name real objects. In any other, the spelling may be the very mistake. */
export function messageOf({ message, units: [unit] = [] }: Finding): string {
  return unit === undefined ? message : withShortIds(message, unit);
}

/** Returns a phrase such as "3 machines replaced, 1 added". It is empty if no machine is touched. */
export function machinePhrase(groups: readonly GroupImpact[]): string {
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

/** Sums up a plan in one sentence, such as "2 clusters change: 3 machines replaced; 1 held." */
export function verdict(plan: OfflinePlan, findings: readonly Finding[]): string {
  const { changes, held, unplanned, kept, cancelled, mustPin } = plan;
  const parts: string[] = [];
  const isAboutPin = ({ pin, units = [] }: Finding) => pin && mustPin.some(({ unit }) => unit === units[0]);
  const errors = findings.filter((found) => isError(found) && !isAboutPin(found)).length;
  if (errors > 0) parts.push(count(errors, "error"));
  if (unplanned.length > 0) parts.push(`no plan for ${someOf(unplanned)} until those are fixed`);
  for (const [what, same] of groupBy(cancelled, (each) => each.what)) {
    parts.push(`${count(same.length, nounFor(same))}: ${what} cancelled`);
  }
  for (const same of groupBy(mustPin, ({ version }) => version).values()) parts.push(pinPhrase(same));
  if (changes.length > 0) {
    const machines = machinePhrase(changes.flatMap(({ groups }) => groups)) || "no machine is touched";
    const noun = nounFor(changes);
    parts.push(`${count(changes.length, `${noun} changes`, `${noun}s change`)}: ${machines}`);
  }
  if (kept.length > 0) parts.push(`${count(kept.length, "object")} kept and no longer managed`);
  if (held.length > 0) {
    // If some holds can be approved, only those are counted. The others wait for the same decisions.
    const decisive = decisiveHolds(held);
    parts.push(`${decisive.filter(({ approval }) => approval).length || decisive.length} held`);
  }
  return parts.length > 0 ? `${parts.join("; ")}.` : "No changes.";
}

function nounFor(items: readonly { unit: string }[]): string {
  return items.every(({ unit }) => nounOf(unit) === "cluster") ? "cluster" : "unit";
}

function pinPhrase(pins: Group<Pin>): string {
  const units = pins.map(({ unit }) => unit);
  const names = someOf(units.map(shortNamer(units)));
  const [verb, pronoun] = pins.length === 1 ? ["is", "it"] : ["are", "them"];
  return `${names} ${verb} at ${pins[0].version} and cannot go back: pin ${pronoun}`;
}

/** Returns text such as "cluster shop on ams", or "2 clusters on ams: a, b; cluster c on lis". */
export type Label = (items: readonly Placed[], most?: number) => string;

/** Two objects that the plan mentions never get the same name. */
export function labelerFor({ changes, alreadyMerged, cancelled, held, kept }: OfflinePlan): Label {
  const ofChanges = [...changes, ...alreadyMerged].flatMap(({ unit, objects }) => [
    unit,
    ...objects.map(({ object }) => object),
  ]);
  const names = namesAmong([
    ...ofChanges,
    ...cancelled.map(({ unit }) => unit),
    ...[...held, ...kept].map(({ object }) => object),
  ]);

  return (items, most = MOST_NAMES) => {
    // A file that several targets share puts the same object on each of them.
    const places = [...groupBy(items, ({ id }) => id)].map(([id, same]) => ({
      id,
      targets: someOf([...new Set(same.map(({ target }) => target))], MOST_NAMES),
    }));
    const parts = [...groupBy(places, ({ targets }) => targets)].map(([targets, same]) => {
      const ids = same.map(({ id }) => id);
      const list = names.list(ids, most);
      return LEADING_COUNT.test(list)
        ? list.replace(LEADING_COUNT, (amount) => `${amount} on ${targets}`)
        : `${list} on ${targets}`;
    });
    const rest = parts.length > most ? `; and more on ${count(parts.length - most, "other target")}` : "";
    return parts.slice(0, most).join("; ") + rest;
  };
}

export function placesOf(items: readonly ({ target: string } & ({ object: string } | { unit: string }))[]): Placed[] {
  return items.map((item) => ({ target: item.target, id: "object" in item ? item.object : item.unit }));
}

/** Some objects, and the one sentence that holds for all of them. */
export interface Statement {
  places: Placed[];
  sentence: string;
}

export function reasonStatements(items: readonly { target: string; object: string; reason: string }[]): Statement[] {
  const shortened = items.map((item) => ({ ...item, reason: withShortIds(item.reason, item.object) }));
  return byReason(shortened).map((group) => ({
    places: placesOf(group),
    sentence: commonText(
      group,
      ({ reason }) => reason,
      ({ object }) => object,
    ),
  }));
}

/** Leaves out what waits only for its wave, as the section on the rollout shows that. */
export function waitStatements({ waiting }: OfflinePlan): Statement[] {
  return reasonStatements(waiting.filter(({ onlyForItsWave }) => !onlyForItsWave));
}

export function cancellationStatements(cancelled: readonly Cancellation[]): Statement[] {
  return [...groupBy(cancelled, ({ what, staysAt }) => `${what} ${staysAt}`).values()].map((same) => {
    const [{ what, staysAt }] = same;
    const version = staysAt ? ` The version stays ${staysAt}.` : "";
    return { places: placesOf(same), sentence: `The ${what} was merged and never applied. It is cancelled.${version}` };
  });
}

export function earlierStatements(earlier: readonly EarlierChange[]): (Statement & { revision: string | undefined })[] {
  const groups = groupBy(earlier, ({ action, reason, revision }) => JSON.stringify([action, reason, revision]));
  return [...groups.values()].map((same) => {
    const [{ unit, action, reason, revision }] = same;
    const machines = machinePhrase(same.flatMap((change) => change.groups));
    const sentence = `To be ${action}d${machines ? `, with ${machines}` : ""}. ${withShortIds(reason, unit)}`;
    return { places: placesOf(same), sentence, revision };
  });
}

/** The edits that all changes of a group have in common, without their new permissions. */
export function editsOf(group: Group<Change>): string[] {
  const [{ reasons, permissions }] = group;
  return [...reasons.keys()]
    .filter((index) => !permissions.includes(reasons[index] ?? ""))
    .map((index) =>
      commonText(
        group,
        (change) => change.reasons[index] ?? "",
        ({ unit }) => unit,
      ),
    );
}

export function remarksOn({ includesMerged, expedited }: Change): string[] {
  const remarks: string[] = [];
  if (includesMerged) remarks.push("includes a change that was merged earlier and is not applied yet");
  if (expedited) remarks.push("expedited: it waits for no stage, window or turn");
  return remarks;
}

export const EXPEDITE_ADVICE = "In an emergency, a line under spec.approvals lets a change skip its wait";

export function expediteLines({ waiting }: OfflinePlan): string[] {
  return waiting.flatMap(({ expedite }) => expedite ?? []);
}

/** A single wave is worth a section only if a stage or a window decides when it goes. */
export function notableRollouts({ rollouts }: OfflinePlan): PlannedRollout[] {
  return rollouts.filter(
    ({ waves, stage, windows }) => waves.length > 1 || stage !== undefined || windows !== undefined,
  );
}

/** Returns one item for each wave, such as "store-05 (canary)". */
export function wavePhrases({ waves }: PlannedRollout): string[] {
  const nameOf = shortNamer(waves.flatMap(({ clusters }) => clusters));
  const phrases = waves
    .slice(0, MOST_WAVES)
    .map(({ clusters, canary }) => someOf(clusters.map(nameOf), MOST_NAMES) + (canary ? " (canary)" : ""));
  return waves.length > MOST_WAVES ? [...phrases, count(waves.length - MOST_WAVES, "more wave")] : phrases;
}

/** Returns a sentence for each setting that paces a rollout. */
export function rolloutTerms({
  waves,
  maxConcurrent,
  soak,
  deadline,
  stage,
  after,
  windows,
}: PlannedRollout): string[] {
  const terms: string[] = [];
  const others = waves.filter(({ canary }) => !canary).length;
  if (stage !== undefined) terms.push(after.length > 0 ? `Stage ${stage}, after ${someOf(after)}.` : `Stage ${stage}.`);
  if (soak && others > 0 && others < waves.length) terms.push(`The canaries must stay ready for ${soak}.`);
  if (maxConcurrent && others > 1) terms.push(`At most ${maxConcurrent} at a time: the next starts when one is ready.`);
  if (deadline) terms.push(`A cluster that takes longer than ${deadline} counts as failed.`);
  if (windows?.length) {
    const spans = windows.map(({ start, duration, timeZone = "UTC" }) => `"${start}" ${timeZone} for ${duration}`);
    terms.push(`A cluster starts only in a window: ${someOf(spans)}.`);
  }
  return terms;
}

/** Returns the pools worth showing: those of a target whose machines change, and those with newly claimable servers. */
export function relevantPools({ pools, changes }: OfflinePlan): OfflinePlan["pools"] {
  const machineChanges = changes.filter(({ groups }) => groups.length > 0);
  const touchedTargets = new Set(machineChanges.map(({ target }) => target));
  return pools.filter(({ target, becomeClaimable }) => touchedTargets.has(target) || becomeClaimable.length > 0);
}

/** Returns text such as "none for shop/web; 2 for shop/control plane". The groups with the fewest spares come first. */
export function sparesPhrase({ spares }: Pick<Pool, "spares">): string {
  const byAmount = [...groupBy(spares, ({ spare }) => spare)].sort(([a], [b]) => a - b);
  return byAmount
    .map(([amount, same]) => {
      const isAll = same.length > 1 && same.length === spares.length;
      return `${amount || "none"} for ${isAll ? "every group" : someOf(same.map(({ group }) => group))}`;
    })
    .join("; ");
}
