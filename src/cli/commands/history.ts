// `fleetwright history`: tells what has happened, from the commits of the status branch.

import { count, shortRevision, someOf } from "../../lib/text.ts";
import type { TargetStatus } from "../../model/status.ts";
import { type History, readHistory } from "../../publish/history.ts";
import { type DatedEvent, isAbout, isDriftEvent } from "../../report/events.ts";
import { candidatesIn, candidatesOfEvents, findByName } from "../../report/find-name.ts";
import { historyLines } from "../../report/history-text.ts";
import { createProgress } from "../../report/progress.ts";
import { type Context, EXIT, type ExitCode, toJson } from "../context.ts";
import { withStatusReader } from "../wiring/status-reader.ts";
import { type AskingFlags, checkTargets, warnIfStopped } from "./asking.ts";

export interface HistoryFlags extends AskingFlags {
  drift?: boolean;
  /** In milliseconds before now. */
  since?: number;
}

export async function history(name: string | undefined, flags: HistoryFlags, context: Context): Promise<ExitCode> {
  const { statuses, heartbeats, events, damaged } = await fetchHistory(flags, context);
  const warnings = warnIfStopped(statuses, heartbeats, context);
  if (damaged.length > 0) context.complain(skippedNote(damaged));

  const ofName = name === undefined ? events : eventsOf(name, events, statuses, flags);
  const chosen = flags.drift ? ofName.filter(isDriftEvent) : ofName;
  if (flags.format === "json") context.print(toJson({ ...warnings, events: chosen }));
  else if (chosen.length > 0) context.print(historyLines(chosen, context.paint));
  else context.complain(nothingFoundNote(name, flags));
  return EXIT.fine;
}

function fetchHistory(flags: HistoryFlags, context: Context) {
  const progress = createProgress(process.stderr);
  // A time before 1970 is before every commit, and may be too early for a Date.
  const since = flags.since ? new Date(Math.max(0, context.clock.now().getTime() - flags.since)) : undefined;
  const wants = (target: string) => flags.target.length === 0 || flags.target.includes(target);
  return withStatusReader(flags, context, async ({ read, revisions, parse }) => {
    const { statuses, heartbeats } = await read();
    const chosen = statuses.filter(({ target }) => wants(target));
    progress.show("Reading the status branch's commits");
    const found = await revisions()
      .then((all) => readHistory(all, { parse, wants, includes: ({ time }) => !since || time >= since }))
      .finally(progress.clear);
    // A target whose folder was deleted is known only from its events.
    const unseen = flags.target.filter((name) => !found.events.some(({ target }) => target === name));
    checkTargets(statuses, unseen);
    return { statuses: chosen, heartbeats, ...found };
  });
}

function eventsOf(
  name: string,
  events: readonly DatedEvent[],
  statuses: readonly TargetStatus[],
  { since }: HistoryFlags,
): DatedEvent[] {
  const candidates = [...candidatesIn(statuses), ...candidatesOfEvents(events)];
  const hint = since ? "If it went long ago, leave out --since." : "";
  const { target, id, kind } = findByName(name, candidates, hint);
  return events.filter((event) => event.target === target && (kind === "target" || isAbout(event, id)));
}

function skippedNote(damaged: History["damaged"]): string {
  const places = damaged.map(({ commit, path }) => `${shortRevision(commit)}:${path}`);
  return `Skipped ${count(damaged.length, "damaged status", "damaged statuses")}: ${someOf(places)}.`;
}

function nothingFoundNote(name: string | undefined, { drift, since }: HistoryFlags): string {
  const about = name ? ` for ${name}` : "";
  const when = since ? " in that time" : "";
  return `The status branch records no ${drift ? "drift" : "events"}${about}${when}.`;
}
