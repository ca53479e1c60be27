// Tells the reader when the daemon last reported, and whether it has stopped.

import { groupBy } from "../lib/collections.ts";
import { someOf } from "../lib/text.ts";
import { formatTime } from "../lib/time.ts";
import { type Heartbeat, type Heartbeats, hasStopped, overdueAt } from "../model/heartbeat.ts";
import type { TargetStatus } from "../model/status.ts";
import { readableTime, timeAndAge } from "./times.ts";

/** The targets that one daemon serves have the same heartbeat. */
export interface Daemon extends Heartbeat {
  targets: string[];
  /** After this time, it counts as stopped. */
  dueAt: string;
}

const MINUTE_MS = 60_000;

export function heartbeatOf(heartbeats: Heartbeats, target: string): Heartbeat | undefined {
  return Object.hasOwn(heartbeats, target) ? heartbeats[target] : undefined;
}

/** The one that is due first comes first. No report is expected for a retired target. */
export function daemonsOf(statuses: readonly TargetStatus[], heartbeats: Heartbeats): Daemon[] {
  const served = statuses.flatMap(({ target, retired }) => {
    const heartbeat = heartbeatOf(heartbeats, target);
    if (retired || !heartbeat || Number.isNaN(overdueAt(heartbeat).getTime())) return [];
    return [{ target, heartbeat }];
  });
  const groups = groupBy(served, ({ heartbeat }) => `${heartbeat.at} ${heartbeat.every}`);
  const daemons = [...groups.values()].map((group) => {
    const [{ heartbeat }] = group;
    const targets = group.map(({ target }) => target).sort();
    return { targets, at: heartbeat.at, every: heartbeat.every, dueAt: formatTime(overdueAt(heartbeat)) };
  });
  return daemons.sort((a, b) => Date.parse(a.dueAt) - Date.parse(b.dueAt));
}

export function stoppedDaemons(statuses: readonly TargetStatus[], heartbeats: Heartbeats, now: Date): Daemon[] {
  return daemonsOf(statuses, heartbeats).filter((daemon) => hasStopped(daemon, now));
}

export function stoppedWarning({ targets, at, every }: Daemon, now: Date): string {
  return (
    `The daemon for ${someOf(targets)} has stopped, or cannot push: it last reported at ${timeAndAge(at, now)}, ` +
    `and should report every ${every}. What follows may be out of date. Check its pod and its log. ` +
    "If it was retired on purpose, delete heartbeat.json from the status branch."
  );
}

/** A page cannot know what time it is read at, so it gives the time to compare with. */
export function nextReportNote({ targets, at, dueAt }: Daemon): string {
  // Times are shown in minutes, and a deadline must not be rounded down.
  const due = new Date(Math.ceil(Date.parse(dueAt) / MINUTE_MS) * MINUTE_MS);
  return `The daemon for ${someOf(targets)} last reported at ${readableTime(at)}, and will again by ${readableTime(due)}.`;
}
