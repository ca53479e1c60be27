import { backoff } from "../lib/io/deadline.ts";

export type Next = "idle" | "retry";

export interface Worker {
  /** Asks for a run. Any number of requests during a run merge into one more. */
  request(): void;
  /** Asks for a run at a later time, in place of any that was asked for in this way. */
  requestAt(time: number | undefined): void;
  /** Tells that a long run is getting on. */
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

/** Timers overflow after 24 days. A run that comes early asks again. */
const LONGEST_SLEEP_MS = 3_600_000;

/** Runs a task on request, never twice at once. A rejection counts as "retry"; the task reports its own errors. */
export function createWorker(task: () => Promise<Next>, { restMs, firstRetryMs, longestRetryMs }: Pacing): Worker {
  let running: Promise<void> | undefined;
  let timer: NodeJS.Timeout | undefined;
  let alarm: NodeJS.Timeout | undefined;
  let progressAt = 0;
  const progress = () => {
    progressAt = Date.now();
  };
  let [requested, resting, stopped, failures] = [false, false, false, 0];

  async function run(): Promise<void> {
    requested = false;
    const next = await task().catch((): Next => "retry");
    failures = next === "retry" ? failures + 1 : 0;
    [running, resting] = [undefined, true];
    if (!stopped) timer = setTimeout(afterRest, restMs);
  }

  function afterRest(): void {
    resting = false;
    if (requested) request();
    else if (failures > 0) timer = setTimeout(request, backoff(failures, firstRetryMs, longestRetryMs));
  }

  function request(): void {
    requested = true;
    if (running || resting || stopped) return;
    clearTimeout(timer);
    progress();
    // Deferred, so that `running` is set before the task can ask for another run.
    running = Promise.resolve().then(run);
  }

  return {
    request,
    progress,
    requestAt(time) {
      clearTimeout(alarm);
      if (time !== undefined) alarm = setTimeout(request, Math.min(LONGEST_SLEEP_MS, time - Date.now())).unref();
    },
    stalledMs: () => (running ? Date.now() - progressAt : 0),
    async stop() {
      stopped = true;
      clearTimeout(timer);
      clearTimeout(alarm);
      await running;
    },
  };
}
