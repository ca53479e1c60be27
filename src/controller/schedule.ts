// Calls a function on a cron schedule.

import { CronTime, validateCronExpression } from "cron";
import { type Clock, createTimer } from "../lib/clock.ts";

/** A longer timeout overflows, and fires at once. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** Returns the end of a sentence that says why an expression cannot be used, or undefined if it can. */
export function problemWithSchedule(expression: string, clock: Clock): string | undefined {
  if (!validateCronExpression(expression).valid) return "is not a cron expression";
  try {
    new CronTime(expression).getNextDateFrom(clock.now());
    return undefined;
  } catch {
    return "names a day that never comes. Give another";
  }
}

/**
 * Returns the function that stops it. We do not use the library's own job: that drops a tick which comes late, as it
 * does in a busy process, and writes a warning to stderr.
 */
export function onSchedule(expression: string, tick: () => void, clock: Clock): () => void {
  const schedule = new CronTime(expression);
  const nextTime = () => schedule.getNextDateFrom(clock.now()).toMillis();
  const timer = createTimer(clock);
  let due = nextTime();

  function wake(): void {
    if (clock.now().getTime() >= due) {
      due = nextTime();
      tick();
    }
    const wait = Math.max(0, due - clock.now().getTime());
    timer.set(Math.min(wait, LONGEST_TIMEOUT_MS), wake);
  }

  timer.set(0, wake);
  return timer.clear;
}
