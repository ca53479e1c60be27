import { homedir } from "node:os";
import { join } from "node:path";
import { messageOf, OperationalError } from "../lib/errors.ts";
import type { Redactor } from "../report/redact.ts";
import type { Paint } from "../report/terminal.ts";

export const EXIT = { fine: 0, problems: 1, couldNotRun: 2 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** What a command gets from the process. */
export interface Context {
  env: NodeJS.ProcessEnv;
  /** The folder with `schemas/` and `dist/`. */
  packageRoot: string;
  version: string;
  paint: Paint;
  redactor: Redactor;
  /** Results, to stdout. */
  print(lines: readonly string[]): void;
  /** One line to stderr. */
  complain(message: string): void;
  /** Aborted by SIGINT or SIGTERM. */
  signal: AbortSignal;
}

export function defaultCacheDir({ env }: Context): string {
  return join(env.XDG_CACHE_HOME || join(homedir(), ".cache"), "fleetwright");
}

export function toJson(value: unknown): string[] {
  return [JSON.stringify(value, undefined, 2)];
}

export function untilStopped({ signal }: Context): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve())));
}

/** For the few commands that write into the user's folder. */
export function save(write: () => void): void {
  try {
    write();
  } catch (cause) {
    throw new OperationalError(`Cannot write: ${messageOf(cause)}.`, { cause });
  }
}
