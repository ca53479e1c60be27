// Reads and writes `heartbeat.json`, which tells readers of the status branch whether the daemon still runs.

import { compareText } from "../lib/collections.ts";
import { objectAt, parseJson, stringAt } from "../lib/json.ts";
import { formatDuration, formatTime, parseDuration } from "../lib/time.ts";
import type { Heartbeats } from "../model/heartbeat.ts";
import { HEARTBEAT_FILE, type StatusFiles } from "../source/status-branch.ts";

export interface Beat {
  now: Date;
  everyMs: number;
  /** When this daemon started. Until it has committed, the branch may have no time for its targets. */
  startedAt: Date;
}

/** An entry that cannot be read is left out, and the daemon's next commit writes it again. */
export function parseHeartbeats(files: StatusFiles): Heartbeats {
  const entries = Object.entries(objectAt(parseJson(String(files.get(HEARTBEAT_FILE) ?? "")), "targets"))
    .map(
      ([target, entry]) =>
        [target, { at: stringAt(entry, "at") ?? "", every: stringAt(entry, "every") ?? "" }] as const,
    )
    .filter(([, { at, every }]) => Date.parse(at) > 0 && parseDuration(every) > 0);
  return Object.fromEntries(entries);
}

export function heartbeatFile(targets: Heartbeats): string {
  return `${JSON.stringify({ formatVersion: 1, targets }, undefined, 2)}\n`;
}

/** When the branch needs a commit for these targets at the latest. A promise of an earlier run is kept too. */
export function nextBeatAt(heartbeats: Heartbeats, targets: readonly string[], beat: Omit<Beat, "now">): number {
  const times = targets.map((target) => {
    const last = Object.hasOwn(heartbeats, target) ? heartbeats[target] : undefined;
    if (!last) return beat.startedAt.getTime() + beat.everyMs;
    return Date.parse(last.at) + Math.min(beat.everyMs, parseDuration(last.every));
  });
  return Math.min(...times);
}

export function isBeatDue(heartbeats: Heartbeats, targets: readonly string[], beat: Beat): boolean {
  return beat.now.getTime() >= nextBeatAt(heartbeats, targets, beat);
}

/** Records the time for `targets`. Other installations' entries stay, as long as their targets are `active`. */
export function withBeat(
  earlier: Heartbeats,
  { targets, active }: { targets: readonly string[]; active: readonly string[] },
  { now, everyMs }: Beat,
): Heartbeats {
  const own = { at: formatTime(now), every: formatDuration(everyMs) };
  const stillActive = new Set(active);
  const kept = Object.entries(earlier).filter(([target]) => stillActive.has(target));
  const all = new Map([...kept, ...targets.map((target) => [target, own] as const)]);
  return Object.fromEntries([...all].sort(([a], [b]) => compareText(a, b)));
}
