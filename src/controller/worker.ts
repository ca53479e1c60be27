// A worker runs one task on request, never twice at once, and retries it with a backoff.

import { backoff } from "../lib/backoff.ts";
import { type Clock, createTimer } from "../lib/clock.ts";
import type { Changed } from "../model/backend.ts";

export type Next = "idle" | "retry";

export interface Worker {
  /**
   * Asks for a run. All requests that come before the run starts merge into one.
   * A request without `objects` means that anything may have changed.
   */
  request(change?: { objects: readonly string[] }): void;
  /** Asks for a run at a later time. It replaces the time that was asked for before. Undefined asks for none. */
  requestAt(time: number | undefined): void;
  /** No run is under way or asked for. */
  isIdle(): boolean;
  /** Tells the worker that a long run is getting on. */
  progress(): void;
  /** For how long the current run has shown no progress. */
  stalledMs(): number;
  /** Resolves once the current run has ended. */
  stop(): Promise<void>;
}

export interface Pacing {
  /** The least time between the end of one run and the start of the next. */
  restMs: number;
  firstRetryMs: number;
  longestRetryMs: number;
}

/** Timers overflow after 24 days. A task that runs too early asks again. */
const LONGEST_SLEEP_MS = 3_600_000;

/** A task that rejects is retried. It must report its own errors. */
export function createWorker(task: (changed: Changed) => Promise<Next>, pacing: Pacing, clock: Clock): Worker {
  const restOrRetry = createTimer(clock);
  const alarm = createTimer(clock);
  let state: "idle" | "running" | "resting" | "stopped" = "idle";
  let currentRun = Promise.resolve();
  /** The requests that no run has taken yet. */
  let pending: "none" | "all" | Set<string> = "none";
  let failures = 0;
  /** Undefined between runs. */
  let lastProgress: number | undefined;

  function takePending(): Changed {
    const taken = pending;
    pending = "none";
    return taken instanceof Set ? { objects: taken } : "all";
  }

  function start(): void {
    state = "running";
    restOrRetry.clear();
    lastProgress = clock.now().getTime();
    // The run starts a moment later, so that requests made in the same turn merge.
    currentRun = Promise.resolve().then(run);
  }

  async function run(): Promise<void> {
    const next = await task(takePending()).catch((): Next => "retry");
    failures = next === "retry" ? failures + 1 : 0;
    lastProgress = undefined;
    if (state === "stopped") return;
    state = "resting";
    restOrRetry.set(pacing.restMs, afterRest);
  }

  function afterRest(): void {
    state = "idle";
    if (pending !== "none") start();
    else if (failures > 0) restOrRetry.set(backoff(failures, pacing.firstRetryMs, pacing.longestRetryMs), request);
  }

  function request(change?: { objects: readonly string[] }): void {
    if (!change) pending = "all";
    else if (pending === "none") pending = new Set(change.objects);
    else if (pending !== "all") {
      for (const id of change.objects) pending.add(id);
    }
    if (state === "idle") start();
  }

  return {
    request,
    requestAt(time) {
      if (time === undefined || state === "stopped") alarm.clear();
      else alarm.set(Math.min(LONGEST_SLEEP_MS, time - clock.now().getTime()), request);
    },
    isIdle: () => state !== "running" && state !== "stopped" && pending === "none",
    progress() {
      if (lastProgress !== undefined) lastProgress = clock.now().getTime();
    },
    stalledMs: () => (lastProgress === undefined ? 0 : clock.now().getTime() - lastProgress),
    async stop() {
      state = "stopped";
      restOrRetry.clear();
      alarm.clear();
      await currentRun;
    },
  };
}
