import { ApiError } from "../../lib/errors.ts";
import { type Json, listAt, stringAt } from "../../lib/json.ts";
import { shorten } from "../../lib/text.ts";

const LONGEST_MESSAGE = 1000;

/** What a failed response means, with advice where the cause is a usual one. */
export function refusalFrom(status: number, body: Json): ApiError {
  const message = stringAt(body, "message") ?? "";
  const missing =
    status === 404 && stringAt(body, "details", "kind") === "namespaces" && stringAt(body, "details", "name");
  if (missing)
    return new ApiError(status, `namespace ${missing} does not exist. Add a Namespace manifest, or create it.`);
  const denial =
    status === 403 && /User "[^"]*" cannot \w+ resource "[^"]*"(?: in API group "[^"]*")?/.exec(message)?.[0];
  if (denial) return new ApiError(status, `${denial}. Grant that permission.`);

  const fields = listAt(body, "details", "causes").flatMap((cause) => stringAt(cause, "field") ?? []);
  const reason = `${stringAt(body, "reason") || "refused"} (HTTP ${status})`;
  const immutable = /\bimmutable\b/.test(message) ? ", which is immutable" : "";
  const summary = fields.length > 0 ? `${reason} at ${[...new Set(fields)].join(", ")}${immutable}` : reason;
  return new ApiError(status, shorten(message, LONGEST_MESSAGE) || summary, summary);
}

export function isTransient(status: number, body: Json): boolean {
  // The server reports an unknown field or a wrong type in an apply as a fault of its own.
  const isOurs = stringAt(body, "message")?.startsWith("failed to create typed");
  return status === 429 || (status >= 500 && !isOurs);
}
