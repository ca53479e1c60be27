// Reads the fleet's history from the status branch, by comparing each status with the one before it.

import { formatTime } from "../lib/time.ts";
import type { TargetStatus } from "../model/status.ts";
import { type DatedEvent, eventsBetween } from "../report/events.ts";
import type { StatusRevision } from "../source/status-history.ts";

export interface HistoryOptions {
  /** Returns undefined for a damaged file. */
  parse(path: string, text: string): TargetStatus | undefined;
  wants(target: string): boolean;
  /** Whether the events of a commit are wanted. It is asked from the newest on, until it says no. */
  includes(revision: StatusRevision): boolean;
}

export interface History {
  /** The oldest comes first. */
  events: DatedEvent[];
  /** Each of these was skipped. What changed in it shows in the next sound status instead. */
  damaged: { commit: string; path: string }[];
}

/** A status whose predecessor has not been found yet. */
interface Newer {
  status: TargetStatus;
  revision: StatusRevision;
  /** Counts the commits from the newest. Times cannot order them, as several may share a second. */
  depth: number;
}

/** `revisions` come with the newest first. Only one status of each target is in memory at a time. */
export async function readHistory(
  revisions: readonly StatusRevision[],
  { parse, wants, includes }: HistoryOptions,
): Promise<History> {
  const batches: { depth: number; events: DatedEvent[] }[] = [];
  const damaged: History["damaged"] = [];
  const unmatched = new Map<string, Newer>();

  function compare(before: TargetStatus | undefined, { status, revision, depth }: Newer): void {
    const place = { at: formatTime(revision.time), target: status.target, statusCommit: revision.commit };
    batches.push({ depth, events: eventsBetween(before, status).map((event) => ({ ...place, ...event })) });
  }

  async function visit(revision: StatusRevision, depth: number, isRecent: boolean): Promise<void> {
    // An older status is read only as the predecessor of a recent one.
    const needed = revision.changed.filter(({ target, path }) => wants(target) && (isRecent || unmatched.has(path)));
    for (const { path, read } of needed) {
      const newer = unmatched.get(path);
      const status = parse(path, await read());
      if (!status) {
        damaged.push({ commit: revision.commit, path });
        continue;
      }
      if (newer) compare(status, newer);
      if (isRecent) unmatched.set(path, { status, revision, depth });
      else unmatched.delete(path);
    }
  }

  let isRecent = true;
  for (const [depth, revision] of revisions.entries()) {
    isRecent &&= includes(revision);
    if (!isRecent && unmatched.size === 0) break;
    await visit(revision, depth, isRecent);
  }
  for (const first of unmatched.values()) compare(undefined, first);

  const events = batches.sort((a, b) => b.depth - a.depth).flatMap((batch) => batch.events);
  return { events, damaged };
}
