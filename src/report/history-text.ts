// Writes the table that `history` prints.

import { groupBy } from "../lib/collections.ts";
import { columns } from "./columns.ts";
import { sentenceOf, tell } from "./event-text.ts";
import type { DatedEvent } from "./events.ts";
import { namesAmong } from "./names.ts";
import type { Paint } from "./terminal.ts";

/** Equal events that one commit recorded share a row. */
export function historyLines(events: readonly DatedEvent[], paint: Paint): string[] {
  const ids = events.flatMap((event) => ("name" in event ? [event.name] : []));
  const names = namesAmong(ids);
  const batches = groupBy(events, ({ statusCommit, target }) => `${statusCommit} ${target}`);
  const rows = [...batches.values()].flatMap((batch) => {
    const [{ at, target }] = batch;
    return tell(batch).map((telling) => [at, target, sentenceOf(telling, names)]);
  });
  return columns(["TIME", "TARGET", "EVENT"], rows, paint);
}
