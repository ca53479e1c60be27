// Turns a failed response of the API server into an ApiError, and decides whether it is worth a retry.

import { ApiError } from "../../lib/errors.ts";
import { type Json, listAt, stringAt } from "../../lib/json.ts";
import { shorten } from "../../lib/text.ts";

const LONGEST_MESSAGE = 1000;
/** Matches the part of an RBAC message that names the user, the verb and the resource. */
const RBAC_DENIAL = /User "[^"]*" cannot \w+ resource "[^"]*"(?: in API group "[^"]*")?/;
const MENTIONS_IMMUTABLE = /\bimmutable\b/;

/** Builds the error for a response whose body is a `Status`. For the usual causes, the message includes advice. */
export function apiErrorFrom(status: number, body: Json): ApiError {
  const message = stringAt(body, "message") ?? "";

  if (status === 404 && stringAt(body, "details", "kind") === "namespaces") {
    const namespace = stringAt(body, "details", "name");
    if (namespace) {
      return new ApiError(status, `namespace ${namespace} does not exist. Add a Namespace manifest, or create it.`);
    }
  }
  if (status === 403) {
    const denial = RBAC_DENIAL.exec(message);
    if (denial) return new ApiError(status, `${denial[0]}. Grant that permission.`);
  }

  const summary = summarize(status, body, message);
  return new ApiError(status, shorten(message, LONGEST_MESSAGE) || summary, summary);
}

/** The summary names the reason and the fields. It leaves out the message, which may quote the values of a Secret. */
function summarize(status: number, body: Json, message: string): string {
  const reason = `${stringAt(body, "reason") || "refused"} (HTTP ${status})`;
  const fields = listAt(body, "details", "causes")
    .map((cause) => stringAt(cause, "field"))
    .filter((field) => field !== undefined);
  if (fields.length === 0) return reason;

  const immutable = MENTIONS_IMMUTABLE.test(message) ? ", which is immutable" : "";
  return `${reason} at ${[...new Set(fields)].join(", ")}${immutable}`;
}

/** Tells whether the same request may succeed when it is sent again. */
export function isTransient(status: number, body: Json): boolean {
  // The server answers with a 500 when an apply has an unknown field or a wrong type. A retry cannot fix that.
  const isInvalidObject = stringAt(body, "message")?.startsWith("failed to create typed");
  return status === 429 || (status >= 500 && !isInvalidObject);
}
