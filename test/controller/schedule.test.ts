// When a cron schedule fires, and which schedules are refused.

import { expect, onTestFinished, test, vi } from "vitest";
import { onSchedule, problemWithSchedule } from "../../src/controller/schedule.ts";
import { SYSTEM_CLOCK } from "../../src/lib/io/system-clock.ts";

function ticksOf(expression) {
  vi.useFakeTimers({ now: new Date(2030, 0, 1, 0, 1) });
  const tick = vi.fn();
  const stop = onSchedule(expression, tick, SYSTEM_CLOCK);
  onTestFinished(() => {
    stop();
    vi.useRealTimers();
  });
  return tick.mock.calls;
}

test("a full pass that a busy process is late for still runs, once", () => {
  const ticks = ticksOf("*/10 * * * *");
  vi.advanceTimersByTime(1);
  vi.setSystemTime(Date.now() + 25 * 60_000);
  vi.advanceTimersToNextTimer();
  expect(ticks).toHaveLength(1);
  vi.advanceTimersByTime(10 * 60_000);
  expect(ticks).toHaveLength(2);
});

test("a wait longer than a timer can hold does not fire early", () => {
  const ticks = ticksOf("0 0 1 6 *");
  vi.advanceTimersByTime(100 * 86_400_000);
  expect(ticks).toHaveLength(0);
  vi.advanceTimersByTime(100 * 86_400_000);
  expect(ticks).toHaveLength(1);
});

test.each([
  ["0 0 30 2 *", "names a day that never comes. Give another"],
  ["often", "is not a cron expression"],
  ["0 0 29 2 *", undefined],
])("the schedule %s: %s", (expression, problem) => {
  expect(problemWithSchedule(expression, { now: () => new Date("2030-01-01") })).toBe(problem);
});
