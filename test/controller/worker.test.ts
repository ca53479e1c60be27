// How a worker merges requests, and retries after a failure.

import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { createWorker } from "../../src/controller/worker.ts";
import { SYSTEM_CLOCK } from "../../src/lib/io/system-clock.ts";

const PACING = { restMs: 10, firstRetryMs: 1000, longestRetryMs: 4000 };

beforeEach(() => {
  vi.useFakeTimers();
});
afterEach(() => vi.useRealTimers());

test("a thousand requests during a run make one more run", async () => {
  const task = vi.fn(() => new Promise((resolve) => setTimeout(resolve, 100, "idle")));
  const worker = createWorker(task, PACING, SYSTEM_CLOCK);
  worker.request();
  await vi.advanceTimersByTimeAsync(50);
  for (let n = 0; n < 1000; n++) worker.request();
  await vi.advanceTimersByTimeAsync(10_000);
  expect(task).toHaveBeenCalledTimes(2);
});

test("failures back off up to a limit, a request does not wait for that, and nothing runs after a stop", async () => {
  const times = [];
  async function fail() {
    times.push(Date.now());
    throw new Error("no");
  }
  const worker = createWorker(fail, PACING, SYSTEM_CLOCK);
  worker.request();
  await vi.advanceTimersByTimeAsync(12_000);
  const gaps = times.slice(1, 5).map((time, index) => time - times[index] - PACING.restMs);
  expect(gaps.map((gap, index) => Math.ceil(gap / [250, 500, 1000, 1000][index]))).toEqual([4, 4, 4, 4]);
  const runs = times.length;
  worker.request();
  await vi.advanceTimersByTimeAsync(20);
  await worker.stop();
  await vi.advanceTimersByTimeAsync(60_000);
  expect(times).toHaveLength(runs + 1);
});

test("a request after a failure names its own objects, and the retry says that anything may have changed", async () => {
  const task = vi.fn().mockResolvedValueOnce("retry").mockResolvedValueOnce("retry").mockResolvedValue("idle");
  const worker = createWorker(task, PACING, SYSTEM_CLOCK);
  for (const id of ["a", "b"]) {
    worker.request({ objects: [id] });
    await vi.advanceTimersByTimeAsync(50);
  }
  await vi.advanceTimersByTimeAsync(2 * PACING.longestRetryMs);
  expect(task.mock.calls.flat()).toEqual([{ objects: new Set(["a"]) }, { objects: new Set(["b"]) }, "all"]);
});
