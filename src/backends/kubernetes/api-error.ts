// Turns a failed response of the API server into an ApiError, and decides whether it is worth a retry.

import { ApiError } from "../../lib/errors.ts";
import { type Json, listAt, stringAt } from "../../lib/json.ts";
import { shorten } from "../../lib/text.ts";

const LONGEST_MESSAGE = 1000;
/** Matches the part of an RBAC message that names the user, the verb and the resource. */
const RBAC_DENIAL = /User "[^"]*" cannot \w+ resource "[^"]*"(?: in API group "[^"]*")?/;
const MENTIONS_IMMUTABLE = /\bimmutable\b/;
const NAMES_ADMISSION = /\bwebhook "[\w.-]+"|\bValidatingAdmissionPolicy '[\w.-]+'/;
/** The API server, etcd and the connection between them each have a limit. The last two answer with a 500. */
const TOO_LARGE = /request is too large|Request entity too large|message larger than max/;
/** A cause that repeats a whole structure, such as the pod template of a Job. */
const LONG_VALUE = /^Invalid value: .{100,}: ([^:]*)$/s;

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

  if (message.startsWith("failed to create typed live object")) {
    const advice = "Correct that field of the live object with kubectl edit, or give it its old type back in the CRD.";
    const summary = `the live object no longer fits its CRD. ${advice}`;
    return new ApiError(status, `${shorten(message, LONGEST_MESSAGE)}. ${advice}`, summary);
  }
  if (TOO_LARGE.test(message)) {
    return new ApiError(413, "the object is too large for the cluster to store. Split it, or make it smaller.");
  }

  const causes = listAt(body, "details", "causes");
  const fields = [...new Set(causes.flatMap((cause) => stringAt(cause, "field") ?? []))];
  const summary = summarize(`${stringAt(body, "reason") || "refused"} (HTTP ${status})`, fields, message);
  const brief = causes.reduce(withoutLongValue, message);
  return new ApiError(status, shorten(brief, LONGEST_MESSAGE) || summary, summary, {
    fields,
    isAdmission: NAMES_ADMISSION.test(message),
  });
}

function withoutLongValue(message: string, cause: Json): string {
  const text = stringAt(cause, "message") ?? "";
  const verdict = LONG_VALUE.exec(text)?.[1];
  return verdict === undefined ? message : message.replace(text, () => verdict);
}

/** The summary names the reason and the fields. It leaves out the message, which may quote the values of a Secret. */
function summarize(reason: string, fields: readonly string[], message: string): string {
  const admission = NAMES_ADMISSION.exec(message);
  const by = admission ? ` by ${admission[0]}` : "";
  if (fields.length === 0) return reason + by;

  const immutable = MENTIONS_IMMUTABLE.test(message) ? ", which is immutable" : "";
  return `${reason}${by} at ${fields.join(", ")}${immutable}`;
}

/** The server answers with a 500 when an apply has an unknown field or a wrong type. A retry cannot fix that. */
export function isInvalidObject(body: Json): boolean {
  const message = stringAt(body, "message") ?? "";
  return message.startsWith("failed to create typed") || TOO_LARGE.test(message);
}
