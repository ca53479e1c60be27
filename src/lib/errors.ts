/** Something outside the repository's content keeps us from working. Its message is one line, fit for the user. */
export class OperationalError extends Error {}

/** A target answered, and refused one request. */
export class ApiError extends Error {
  /** The cause without any of the object's values, which the full message may repeat. */
  readonly summary: string;
  readonly status: number;

  constructor(status: number, message: string, summary = message) {
    super(message);
    this.status = status;
    this.summary = summary;
  }
}

/** An ApiError as a value. Any other error is still thrown. */
export function orApiError<Result>(call: Promise<Result>): Promise<Result | ApiError> {
  return call.catch((error) => (error instanceof ApiError ? error : Promise.reject(error)));
}

export function messageOf(error: unknown): string {
  // Node reports a refused connection to a name with several addresses as an AggregateError without a message.
  const inner: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const message = inner instanceof Error ? inner.message : String(inner);
  return message.trim().replace(/\s*\n\s*/g, " ");
}

export function codeOf(error: unknown): unknown {
  return error instanceof Error && "code" in error ? error.code : undefined;
}

/** Undefined in place of a 404. */
export async function ifFound<Result>(call: Promise<Result>): Promise<Result | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  }
}
