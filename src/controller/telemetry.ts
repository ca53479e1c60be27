// What the daemon tells about its own work: events for the metrics, and failures for the log.

import type { Clock } from "../lib/clock.ts";
import { messageOf } from "../lib/errors.ts";
import { type Log, logStack } from "../lib/log.ts";
import type { Result } from "../reconcile/context.ts";
import type { Next } from "./worker.ts";

export interface Telemetry {
  passed(result: Result, seconds: number): void;
  /** `seconds` runs from the commit's own time until all of it was applied. */
  applied(target: string, seconds: number): void;
  failed(activity: Activity): void;
  /** All targets in the settings, including those that other installations run. */
  declare(targets: readonly string[]): void;
  /** The target is gone. */
  forget(target: string): void;
}

export type Activity = "fetch" | "status-branch" | "commit-status" | "rollout-comment" | "notification";

export interface Observers {
  log: Log;
  telemetry: Telemetry;
  clock: Clock;
}

/** Makes a task fit for a worker. A failure is logged when it begins and when it ends, and not on each retry. */
export function reportingFailures(
  activity: Activity,
  { log, telemetry, clock }: Observers,
  signal: AbortSignal,
  task: () => Promise<void>,
): () => Promise<Next> {
  let lastError: string | undefined;
  return async () => {
    const started = clock.monotonicMs();
    try {
      await task();
      log.debug({ activity, ms: Math.round(clock.monotonicMs() - started) }, "done");
      if (lastError !== undefined) log.info({ activity }, "it works again");
      lastError = undefined;
      return "idle";
    } catch (error) {
      if (signal.aborted) return "retry";
      const message = messageOf(error);
      if (message !== lastError) log.error({ activity }, message);
      logStack(log.child({ activity }), error);
      telemetry.failed(activity);
      lastError = message;
      return "retry";
    }
  };
}
