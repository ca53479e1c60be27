// Finds the ids that would get the same name, without naming each of a hundred thousand units.

import { groupBy, lazy, memoized } from "../lib/collections.ts";
import { kindOfId } from "../lib/kube/object.ts";
import { bareName, describeId, shortNamer } from "../model/short-names.ts";
import { byRun, concatenated, type Units } from "./unit-changes.ts";

/** For a noun: each description that several of the known ids share, with those ids. */
export type Namesakes = (noun: string) => ReadonlyMap<string, readonly string[]>;

/** Ids with one noun. Those with different nouns are never described alike. */
interface Family {
  noun: string;
  /** Each id is this start and then the rest of its description, so no two are described alike. Or else undefined. */
  start: string | undefined;
  ids: readonly string[];
}

/** Returns "cluster", "server", or a kind without its group. */
export function nounOf(id: string): string {
  return firstWordOf(describeId(id));
}

/** Leaves out each id that has the kind of the one before it. Those that remain have all the nouns of `ids`. */
export const oneOfEachKind = memoized((ids: readonly string[]): readonly string[] => {
  const kept: string[] = [];
  let prefix: string | undefined;
  for (const id of ids) {
    if (prefix !== undefined && id.startsWith(prefix)) continue;
    kept.push(id);
    prefix = id.includes("/") ? `${kindOfId(id)}/` : undefined;
  }
  return kept;
});

function firstWordOf(text: string): string {
  const space = text.indexOf(" ");
  return space < 0 ? text : text.slice(0, space);
}

function familiesOf(ids: readonly string[]): Family[] {
  const described = ids.map((id) => {
    const description = describeId(id);
    const noun = firstWordOf(description);
    const rest = description.slice(noun.length + 1);
    return { id, noun, start: rest && id.endsWith(rest) ? id.slice(0, -rest.length) : undefined };
  });
  return [...groupBy(described, ({ noun }) => noun)].map(([noun, group]) => ({
    noun,
    start: sharedStart(group),
    ids: group.map(({ id }) => id),
  }));
}

function sharedStart(items: readonly Pick<Family, "start">[]): string | undefined {
  const start = items[0]?.start;
  return items.every((item) => item.start === start) ? start : undefined;
}

const familiesByRun = byRun((run) => familiesOf(run.map(({ name }) => name)));

/** The known ids are the names of these units, and `others`. Nothing is worked out until it is asked for. */
export function namesakesAmong(lists: readonly Units[], others: readonly string[]): Namesakes {
  const byNoun = lazy(() =>
    groupBy([...lists.flatMap(familiesByRun).flat(), ...familiesOf(others)], ({ noun }) => noun),
  );
  return memoized((noun: string) => sharedDescriptions(byNoun().get(noun) ?? []), new Map());
}

function sharedDescriptions(families: readonly Family[]): Map<string, string[]> {
  if (sharedStart(families) !== undefined) return new Map();
  const groups = groupBy(new Set(families.flatMap(({ ids }) => ids)), describeId);
  return new Map([...groups].filter(([, ids]) => ids.length > 1));
}

const bareNamesByRun = byRun((run) =>
  groupBy(
    run.map(({ name }) => name),
    bareName,
  ),
);

/** Finds the names in these lists that end like an id. No others matter to `shortNamer`. */
export function similarNames(lists: readonly Units[]): (id: string) => readonly string[] {
  const runs = lists.flatMap(bareNamesByRun);
  const named = memoized(
    (bare: string) => concatenated(runs.filter((run) => run.has(bare)).map((run) => run.get(bare) ?? [])),
    new Map(),
  );
  return (id) => named(bareName(id));
}

const namerAmong = memoized((ids: readonly string[]) => shortNamer(ids));

/** As `shortNamer` of the names in these lists. */
export function unitNamer(lists: readonly Units[]): (id: string) => string {
  const similarTo = similarNames(lists);
  return (id) => {
    const similar = similarTo(id);
    return similar.length > 1 ? namerAmong(similar)(id) : bareName(id);
  };
}
