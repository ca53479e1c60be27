// Keeps the latest events of the status branch in memory, and reads only the commits that it has not seen.

import { formatTime } from "../lib/time.ts";
import type { DatedEvent } from "../report/events.ts";
import type { StatusRevision } from "../source/status-history.ts";
import { type HistoryOptions, readHistory } from "./history.ts";

export interface RecentHistory {
  /** The oldest comes first. */
  events: readonly DatedEvent[];
  /** Set if the branch has earlier events than these. */
  cutAt: string | undefined;
}

/** A large fleet's branch holds gigabytes of statuses. This much of their text takes a few seconds to read. */
const MOST_CHARACTERS = 200_000_000;
const MOST_EVENTS = 200_000;

/** The result takes the branch's commits, newest first. If none is new, it returns the very same history. */
export function createRecentHistory(
  parse: HistoryOptions["parse"],
  mostCharacters = MOST_CHARACTERS,
): (revisions: readonly StatusRevision[]) => Promise<RecentHistory> {
  let known: RecentHistory = { events: [], cutAt: undefined };
  let knownTip: string | undefined;

  return async (revisions) => {
    const tip = revisions[0]?.commit;
    if (tip === knownTip) return known;
    let characters = 0;
    let firstLeftOut: StatusRevision | undefined;
    const { events } = await readHistory(revisions, {
      wants: () => true,
      parse(path, text) {
        characters += text.length;
        return parse(path, text);
      },
      includes(revision) {
        if (revision.commit === knownTip || characters > mostCharacters) firstLeftOut = revision;
        return firstLeftOut === undefined;
      },
    });

    const continuesKnown = firstLeftOut !== undefined && firstLeftOut.commit === knownTip;
    const all = continuesKnown ? [...known.events, ...events] : events;
    const cutAt = continuesKnown ? known.cutAt : firstLeftOut && formatTime(firstLeftOut.time);
    known = { events: all.slice(-MOST_EVENTS), cutAt: all.at(-MOST_EVENTS - 1)?.at ?? cutAt };
    knownTip = tip;
    return known;
  };
}
