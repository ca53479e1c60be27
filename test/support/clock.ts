// A clock that moves only when the test says so.

import { setImmediate as nextTurn } from "node:timers/promises";

export function fakeClock(start = "2030-01-01T00:00:00Z") {
  const timers = new Set();
  let elapsed = 0;
  return {
    now: () => new Date(Date.parse(start) + elapsed),
    monotonicMs: () => elapsed,
    after(milliseconds, callback) {
      const timer = { at: elapsed + Math.max(0, milliseconds), callback };
      timers.add(timer);
      return () => timers.delete(timer);
    },
    /** Fires the timers in order, and lets the promises that each starts settle before the next. */
    async advance(milliseconds) {
      const end = elapsed + milliseconds;
      for (;;) {
        await nextTurn();
        const [next] = [...timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
        if (!next) break;
        timers.delete(next);
        elapsed = Math.max(elapsed, next.at);
        next.callback();
      }
      elapsed = end;
    },
    /** Time passes and no timer fires, as in a process that is paused. */
    pause(milliseconds) {
      elapsed += milliseconds;
    },
  };
}
