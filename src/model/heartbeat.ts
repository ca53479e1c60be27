// The heartbeat: when the daemon last wrote to the status branch, as stored in `heartbeat.json` at its root.

import { parseDuration } from "../lib/time.ts";

export interface Heartbeat {
  at: string;
  /** The daemon commits again within this duration, such as "24h". */
  every: string;
}

/** By target, since each installation runs its own targets. A target that only `sync` has served has none. */
export type Heartbeats = Readonly<Record<string, Heartbeat>>;

const SHORTEST_SLACK_MS = 3000;
const LONGEST_SLACK_MS = 10 * 60_000;

/** After this time, the daemon counts as stopped. The slack allows for a restart, or a push that is retried. */
export function overdueAt({ at, every }: Heartbeat): Date {
  const everyMs = parseDuration(every);
  const slackMs = Math.min(Math.max(everyMs / 2, SHORTEST_SLACK_MS), LONGEST_SLACK_MS);
  return new Date(Date.parse(at) + everyMs + slackMs);
}

export function hasStopped(heartbeat: Heartbeat | undefined, now: Date): heartbeat is Heartbeat {
  return heartbeat !== undefined && now > overdueAt(heartbeat);
}
