// Defines the two kinds of error that fleetwright throws, and helpers that inspect any error.

/**
 * A failure that the repository's content did not cause, such as a host that cannot be reached.
 * Its message is one line, and is shown to the user as it is.
 */
export class OperationalError extends Error {}

/** A target answered one request with an error status. */
export class ApiError extends Error {
  /** The cause without any of the object's values. The full message may quote those, and they may be secret. */
  readonly summary: string;
  readonly status: number;
  /** The fields that the target found invalid, such as `spec.ports[1].name`. */
  readonly fields: readonly string[];
  /** An admission webhook or policy refused it, or could not be asked. */
  readonly isAdmission: boolean;

  constructor(status: number, message: string, summary = message, { fields = [], isAdmission = false }: Causes = {}) {
    super(message);
    this.status = status;
    this.summary = summary;
    this.fields = fields;
    this.isAdmission = isAdmission;
  }
}

type Causes = Partial<Pick<ApiError, "fields" | "isAdmission">>;

/** Resolves with the ApiError if the call fails with one. Any other error is still thrown. */
export function orApiError<Result>(call: Promise<Result>): Promise<Result | ApiError> {
  return call.catch((error) => {
    if (error instanceof ApiError) return error;
    throw error;
  });
}

/** Returns the message of anything that was thrown, on one line. */
export function messageOf(error: unknown): string {
  // Node reports a refused connection to a name with several addresses as an AggregateError without a message.
  const inner: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const message = inner instanceof Error ? inner.message : String(inner);
  return message.trim().replace(/\s*\n\s*/g, " ");
}

/** Returns the `code` of an error, such as ENOENT, if it has one. */
export function codeOf(error: unknown): unknown {
  return error instanceof Error && "code" in error ? error.code : undefined;
}

/** Resolves with undefined if the call fails with HTTP 404. Any other error is still thrown. */
export async function ifFound<Result>(call: Promise<Result>): Promise<Result | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  }
}

/** The HTTP status with which an API server refuses the content of an object. */
export const INVALID = 422;
