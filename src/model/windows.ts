import { CronTime } from "cron";
import { parseDuration } from "../lib/time.ts";
import type { Window } from "./fleet.ts";

/** A start in the hour that summer time skips comes when that hour ends. One in the hour that it repeats comes once. */
function nextStart(window: Window, after: Date): Date {
  const zone = window.timeZone ?? "UTC";
  const start = new CronTime(window.start, zone).getNextDateFrom(after, zone);
  const isRepeat = start.getPossibleOffsets().some((other) => other < start);
  return isRepeat ? nextStart(window, start.toJSDate()) : start.toJSDate();
}

/** When the next window opens; undefined while one is open, or if there are none. A duration is time that really passes. */
export function nextOpening(windows: readonly Window[], now: Date): Date | undefined {
  const starts = windows.map((window) =>
    nextStart(window, new Date(now.getTime() - parseDuration(window.duration))).getTime(),
  );
  const first = Math.min(...starts);
  return starts.length > 0 && first > now.getTime() ? new Date(first) : undefined;
}

export function windowFault(window: Window): [field: keyof Window, fault: string] | undefined {
  const fails = (trial: Window) => {
    try {
      return Number.isNaN(nextStart(trial, new Date()).getTime());
    } catch {
      return true;
    }
  };
  if (!(parseDuration(window.duration) > 0)) return ["duration", "is not a duration such as 4h or 1h30m"];
  if (fails({ ...window, start: "0 0 * * *" })) return ["timeZone", "is not a time zone such as Europe/Amsterdam"];
  return fails(window) ? ["start", 'is not a cron expression that ever comes true, such as "0 2 * * 6"'] : undefined;
}
