import type { Logger } from "pino";
import { messageOf } from "../lib/errors.ts";
import type { Result } from "../reconcile/reconciler.ts";
import type { Next } from "./worker.ts";

/** What the daemon tells of its work. */
export interface Telemetry {
  passed(result: Result, seconds: number): void;
  /** From the commit's own time until all of it was applied. */
  applied(target: string, seconds: number): void;
  failed(activity: Activity): void;
  forget(target: string): void;
}

export type Activity = "fetch" | "status-branch" | "commit-status" | "notification";

/** Logs a failure once, and once more when it is over. */
export function reporting(
  activity: Activity,
  { log, telemetry }: { log: Logger; telemetry: Telemetry },
  signal: AbortSignal,
  task: () => Promise<void>,
): () => Promise<Next> {
  let lastError: string | undefined;
  return async () => {
    try {
      await task();
      if (lastError !== undefined) log.info({ activity }, "it works again");
      lastError = undefined;
      return "idle";
    } catch (error) {
      if (signal.aborted) return "retry";
      if (messageOf(error) !== lastError) log.error({ activity }, messageOf(error));
      telemetry.failed(activity);
      lastError = messageOf(error);
      return "retry";
    }
  };
}
