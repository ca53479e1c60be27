// The part of pino's logger that we use. Commands that keep no log pass NO_LOG, and so need not load pino.

interface LogMethod {
  (message: string): void;
  (fields: object, message: string): void;
}

export interface Log {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
  /** A log that adds these fields to every line. */
  child(fields: Record<string, unknown>): Log;
}

function ignore(): void {}

export const NO_LOG: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore, child: () => NO_LOG };

/** At debug level, says where an error came from. Its message is logged or reported elsewhere. */
export function logStack(log: Log, error: unknown): void {
  if (error instanceof Error) log.debug({ stack: error.stack }, "stack");
}
