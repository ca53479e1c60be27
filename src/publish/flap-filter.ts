import { isDeepStrictEqual } from "node:util";
import { groupBy } from "../lib/collections.ts";
import type { TargetStatus } from "../model/status.ts";

/** Something flaps once it has come back to one state this often within the window. */
const RETURNS = 4;
const WINDOW_MS = 15 * 60_000;
/** It is reported once it has kept still this long, and at least once in each window. */
const QUIET_MS = 60_000;

export interface FlapFilter {
  /** Takes in a new status, and says for how long its report may wait. */
  delay(status: TargetStatus, previous: TargetStatus | undefined, now: number): number;
  published(now: number): void;
}

/** Keeps an object that flaps from flooding the status branch. Any other news still goes out at once. */
export function createFlapFilter(): FlapFilter {
  let events: { key: string; at: number }[] = [];
  let lastCommit = 0;
  return {
    delay(status, previous, now) {
      if (status.revision !== previous?.revision) {
        events = events.filter(({ key }) => !key.startsWith(`${status.target} `));
        return 0;
      }
      const keys = newsIn(status, previous).map((news) => `${status.target} ${news}`);
      events = [...events.filter(({ at }) => now - at < WINDOW_MS), ...keys.map((key) => ({ key, at: now }))];
      const counts = groupBy(events, ({ key }) => key);
      const isFlapping = keys.length > 0 && keys.every((key) => (counts.get(key)?.length ?? 0) >= RETURNS);
      return isFlapping ? Math.max(0, Math.min(QUIET_MS, lastCommit + WINDOW_MS - now)) : 0;
    },
    published(now) {
      lastCommit = now;
    },
  };
}

/** Without what differs on every turn, such as times and counters. */
function newsIn(status: TargetStatus, previous: TargetStatus): string[] {
  const former = new Map(previous.units.map((unit) => [unit.name, unit]));
  const changed = <Item extends { object: string }>(list: (of: TargetStatus) => readonly Item[]) =>
    list(status)
      .filter((item) => !list(previous).some((old) => old.object === item.object && isDeepStrictEqual(old, item)))
      .map(({ object }) => object);
  const units = status.units.filter((unit) => !isDeepStrictEqual(unit, former.get(unit.name)));
  return [
    ...(status.state === previous.state ? [] : [`state ${status.state}`]),
    ...units.map(
      ({ name, health, message }) =>
        `${name} ${health} ${former.get(name)?.health === health ? message.replace(/\d+/g, "") : ""}`,
    ),
    ...new Set([...changed(({ drift }) => drift), ...changed(({ failed }) => failed), ...changed(({ held }) => held)]),
  ];
}
