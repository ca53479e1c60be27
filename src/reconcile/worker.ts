import { backoff } from "../model/deadline.ts";

export type Next = "idle" | "retry";

export interface Worker {
  /** Asks for a run. Any number of requests during a run merge into one more. */
  request(): void;
  /** Resolves once the current run has ended. */
  stop(): Promise<void>;
}

export interface Pacing {
  /** The least time between the end of one run and the start of the next. */
  restMs: number;
  firstRetryMs: number;
  longestRetryMs: number;
}

/** Runs a task on request, never twice at once. A rejection counts as "retry"; the task reports its own errors. */
export function createWorker(task: () => Promise<Next>, { restMs, firstRetryMs, longestRetryMs }: Pacing): Worker {
  let running: Promise<void> | undefined;
  let timer: NodeJS.Timeout | undefined;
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
    // Deferred, so that `running` is set before the task can ask for another run.
    running = Promise.resolve().then(run);
  }

  return {
    request,
    async stop() {
      stopped = true;
      clearTimeout(timer);
      await running;
    },
  };
}
