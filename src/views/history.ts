// The fleet's history as the web page shows it: the newest first, and equal events told once.

import { groupBy } from "../lib/collections.ts";
import { sentenceOf, type Telling, tell } from "../report/event-text.ts";
import { type DatedEvent, isAbout, isDriftEvent } from "../report/events.ts";
import { namesAmong, withShortIds } from "../report/names.ts";
import { type DriftView, driftView } from "./drift.ts";
import {
  type CommitLink,
  commitLink,
  type Fleet,
  type SourceLink,
  sourceLink,
  type UnitLink,
  unitIn,
} from "./links.ts";
import { addonsOf } from "./unit.ts";

export interface HistoryQuery {
  /** If these are not empty: only the events of that unit, and of its add-ons. */
  target: string;
  id: string;
  onlyDrift: boolean;
  /** Only the events that mention this. */
  search: string;
}

export interface LineView {
  text: string;
  /** Set if the line is about one unit, which still has a page. */
  unit?: UnitLink | undefined;
  commit?: CommitLink | undefined;
  source?: SourceLink | undefined;
  drift?: DriftView | undefined;
}

/** What one commit of the status branch says about one target. */
export interface MomentView {
  key: string;
  at: string;
  target: string;
  lines: LineView[];
  omitted: number;
}

export interface HistoryView {
  moments: MomentView[];
  /** Set if there are events from this time and earlier that are not shown. */
  cutAt?: string | undefined;
}

const MOST_MOMENTS = 150;
const MOST_LINES = 20;

/** `events` come with the oldest first. */
export function historyView(
  fleet: Fleet,
  { events, cutAt }: { events: readonly DatedEvent[]; cutAt: string | undefined },
  query: HistoryQuery,
): HistoryView {
  const groups = [...groupBy(events.filter(matcherFor(fleet, query)), keyOf).values()].reverse();
  const moments = groups.slice(0, MOST_MOMENTS).map((group) => momentView(group, fleet));
  return { moments, cutAt: groups[MOST_MOMENTS]?.[0].at ?? cutAt };
}

function keyOf({ statusCommit, target }: DatedEvent): string {
  return `${statusCommit} ${target}`;
}

function matcherFor(fleet: Fleet, { target, id, onlyDrift, search }: HistoryQuery): (event: DatedEvent) => boolean {
  const addons = id ? addonsOf(fleet, target, id)?.target : undefined;
  const withParent = new Set(fleet.statuses.filter(({ parent }) => parent).map((status) => status.target));
  const word = search.toLowerCase();

  /** Each cluster's add-ons report every commit. The parent's report says that once. */
  function isEcho(event: DatedEvent): boolean {
    return (
      withParent.has(event.target) && (event.type === "commit" || (event.type === "state" && event.state === "synced"))
    );
  }

  function isAskedFor(event: DatedEvent): boolean {
    if (id) return event.target === addons || (event.target === target && isAbout(event, id));
    return word === "" || JSON.stringify(Object.values(event)).toLowerCase().includes(word);
  }

  return (event) => (!onlyDrift || isDriftEvent(event)) && !isEcho(event) && isAskedFor(event);
}

function momentView(events: readonly [DatedEvent, ...DatedEvent[]], fleet: Fleet): MomentView {
  const [{ at, target }] = events;
  const status = fleet.statuses.find((each) => each.target === target);
  const tellings = tell(events);
  const shown = tellings.slice(0, MOST_LINES);
  const names = namesAmong(shown.flatMap(({ ids }) => ids));

  function linkTo({ event, ids: [first = "", ...others] }: Telling): UnitLink | undefined {
    const id = ("unit" in event && event.unit) || first;
    return others.length === 0 && status && unitIn(status, id) ? { target, id, label: names.one(id) } : undefined;
  }

  function lineView(telling: Telling): LineView {
    const { event, ids } = telling;
    if (event.type === "drift") {
      const text = sentenceOf({ ...telling, phrase: "changed by hand" }, names);
      return { text, unit: linkTo(telling), drift: driftView({ ...event, object: event.name, at: event.seenAt }) };
    }
    const source = ids.length === 1 && event.type === "change" ? event.source : undefined;
    return {
      text: sentenceOf({ ...telling, phrase: withShortIds(telling.phrase, ids[0] ?? "") }, names),
      unit: linkTo(telling),
      commit: "commit" in event ? event.commit && commitLink(event.commit, fleet) : undefined,
      source: source && sourceLink(source, { path: status?.path ?? "", revision: source.revision }, fleet),
    };
  }

  return { key: keyOf(events[0]), at, target, lines: shown.map(lineView), omitted: tellings.length - shown.length };
}
