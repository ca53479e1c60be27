// Maintenance windows: when the next one opens, and whether one is written correctly.

import { CronTime } from "cron";
import { parseDuration } from "../lib/time.ts";
import type { Window } from "./fleet.ts";

const EVERY_MIDNIGHT = "0 0 * * *";

/**
 * If daylight saving time skips the hour of a start, the window opens when that hour ends.
 * If it repeats that hour, the window opens only the first time.
 */
function nextStart(window: Window, after: Date): Date {
  const zone = window.timeZone ?? "UTC";
  const start = new CronTime(window.start, zone).getNextDateFrom(after, zone);
  const isRepeat = start.getPossibleOffsets().some((other) => other < start);
  return isRepeat ? nextStart(window, start.toJSDate()) : start.toJSDate();
}

/**
 * When the next window opens. Undefined while one is open, or if there are none.
 * A window's duration is elapsed time, so a change of the clocks does not stretch it.
 */
export function nextOpening(windows: readonly Window[], now: Date): Date | undefined {
  if (windows.length === 0) return undefined;
  // A window that started less than its duration ago is still open.
  const starts = windows.map((window) =>
    nextStart(window, new Date(now.getTime() - parseDuration(window.duration))).getTime(),
  );
  const first = Math.min(...starts);
  return first > now.getTime() ? new Date(first) : undefined;
}

/** Says which field of a window is wrong, if any. */
export function checkWindow(window: Window): { field: keyof Window; message: string } | undefined {
  if (!(parseDuration(window.duration) > 0)) {
    return { field: "duration", message: "is not a duration such as 4h or 1h30m" };
  }
  if (!everOpens({ ...window, start: EVERY_MIDNIGHT })) {
    return { field: "timeZone", message: "is not a time zone such as Europe/Amsterdam" };
  }
  if (!everOpens(window)) {
    return { field: "start", message: 'is not a cron expression that ever comes true, such as "0 2 * * 6"' };
  }
  return undefined;
}

function everOpens(window: Window): boolean {
  try {
    return !Number.isNaN(nextStart(window, new Date()).getTime());
  } catch {
    return false;
  }
}
