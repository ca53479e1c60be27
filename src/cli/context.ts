// What every command gets from the process, and the exit codes.

import { homedir } from "node:os";
import { join } from "node:path";
import type { Clock } from "../lib/clock.ts";
import { messageOf, OperationalError } from "../lib/errors.ts";
import type { Log } from "../lib/log.ts";
import { NO_LOG } from "../lib/log.ts";
import { printableJson } from "../report/printable-json.ts";
import type { Redactor } from "../report/redact.ts";
import type { Paint } from "../report/terminal.ts";

export const EXIT = { fine: 0, problems: 1, couldNotRun: 2 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

export interface Context {
  env: NodeJS.ProcessEnv;
  /** The folder with `schemas/` and `dist/`. */
  packageRoot: string;
  version: string;
  paint: Paint;
  redactor: Redactor;
  clock: Clock;
  /** FLEETWRIGHT_DEBUG is on: passes log each step, and an internal error shows its stack. */
  isDebug: boolean;
  /** A person is at the terminal, and can answer a question. */
  isInteractive: boolean;
  /** Writes results to stdout. Nothing in them can give a command to a CI runner. */
  print(lines: readonly string[]): void;
  /** Writes our own commands for a CI runner to stdout. */
  printCiCommands(lines: readonly string[]): void;
  /** Writes one redacted line to stderr. */
  complain(message: string): void;
  /** Aborted by SIGINT or SIGTERM. */
  signal: AbortSignal;
}

export function defaultCacheDir({ env }: Context): string {
  return join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "fleetwright");
}

export function toJson(value: unknown): string[] {
  return [printableJson(value, 2)];
}

export function untilStopped({ signal }: Context): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => signal.addEventListener("abort", () => resolve()));
}

/** `sync` and `diff` keep a log only for debugging. */
export async function debugLog(context: Context): Promise<Log> {
  if (!context.isDebug) return NO_LOG;
  const { createLog } = await import("./wiring/log.ts");
  return createLog("debug", context);
}

/** Turns a file error into a clear message, for the few commands that write into the user's folder. */
export function save(write: () => void): void {
  try {
    write();
  } catch (cause) {
    throw new OperationalError(`Cannot write: ${messageOf(cause)}.`, { cause });
  }
}
