// Delays the reports of something that flaps, so that it does not flood the status branch with commits.

import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../lib/collections.ts";
import type { TargetStatus } from "../model/status.ts";
import { withoutShared } from "../report/unit-changes.ts";

/** Something flaps if the same change happens to it this many times within the window. */
const REPEATS_TO_FLAP = 4;
const WINDOW_MS = 15 * 60_000;
/** Something that flaps is reported after it has not changed for this long, and at least once in each window. */
const QUIET_MS = 60_000;

export interface FlapFilter {
  /** Records what has changed in a new status, and returns the milliseconds for which its report may wait. */
  delay(status: TargetStatus, previous: TargetStatus | undefined, now: number): number;
  /** Records that a report has been published. */
  published(now: number): void;
}

/** A report is delayed only if every change in it is flapping. Any other change is reported at once. */
export function createFlapFilter(): FlapFilter {
  let events: { key: string; at: number }[] = [];
  let lastPublishedAt = 0;
  return {
    delay(status, previous, now) {
      const targetPrefix = `${status.target} `;
      if (status.revision !== previous?.revision) {
        // A new commit is always reported, and the counts of its target start again.
        events = events.filter(({ key }) => !key.startsWith(targetPrefix));
        return 0;
      }
      const keys = changeKeys(status, previous).map((key) => targetPrefix + key);
      events = events.filter(({ at }) => now - at < WINDOW_MS);
      for (const key of keys) events.push({ key, at: now });

      const eventsByKey = groupBy(events, ({ key }) => key);
      const isFlapping = (key: string) => (eventsByKey.get(key)?.length ?? 0) >= REPEATS_TO_FLAP;
      if (keys.length === 0 || !keys.every(isFlapping)) return 0;
      const untilWindowEndsMs = lastPublishedAt + WINDOW_MS - now;
      return Math.max(0, Math.min(QUIET_MS, untilWindowEndsMs));
    },
    published(now) {
      lastPublishedAt = now;
    },
  };
}

/** Returns one key for each change. A key leaves out times and counters, so a change that repeats gets the same key. */
function changeKeys(status: TargetStatus, previous: TargetStatus): string[] {
  const keys: string[] = [];
  if (status.state !== previous.state) keys.push(`state ${status.state}`);

  const units = withoutShared(previous.units, status.units);
  const oldUnits = new Map(units.before.map((unit) => [unit.name, unit]));
  for (const unit of units.after) {
    const old = oldUnits.get(unit.name);
    if (isDeepStrictEqual(unit, old)) continue;
    const detail = old?.health === unit.health ? withoutNumbers(unit.message) : "";
    keys.push(`${unit.name} ${unit.health} ${detail}`);
  }

  const objects = new Set([
    ...changedObjects(status.drift, previous.drift),
    ...changedObjects(status.failed, previous.failed),
    ...changedObjects(status.held, previous.held),
  ]);
  return [...keys, ...objects];
}

/** Returns the ids of the objects whose entry is new or different. */
function changedObjects<Entry extends { object: string }>(
  entries: readonly Entry[],
  oldEntries: readonly Entry[],
): string[] {
  const known = groupBy(oldEntries, ({ object }) => object);
  const isKnown = (entry: Entry) => known.get(entry.object)?.some((old) => isDeepStrictEqual(old, entry));
  return entries.filter((entry) => !isKnown(entry)).map(({ object }) => object);
}

function withoutNumbers(message: string): string {
  return message.replace(/\d+/g, "");
}
