// Delivers a notification to the URL of a chat or a pager.

import { unescape as percentDecode } from "node:querystring";
import { OperationalError } from "../lib/errors.ts";
import { basicAuthorization, type Http, mayShareCredentials, reasonIn } from "../lib/io/http.ts";
import { withRetries } from "../lib/io/retry.ts";
import { type Json, stringAt } from "../lib/json.ts";
import { MASK, SHORTEST_SECRET } from "../lib/json-pointer.ts";

/** The URL is the credential, so no message repeats more than its origin. */
export async function deliver(http: Http, address: string, body: Json, signal: AbortSignal): Promise<void> {
  const url = /^https?:/.test(address) ? URL.parse(address) : undefined;
  if (!url) throw new OperationalError("FLEETWRIGHT_NOTIFY_URL is not an http(s) URL.");
  const login = url.username && basicAuthorization(percentDecode(url.username), percentDecode(url.password));
  const credentials = login ? { authorization: login } : undefined;
  const follows = (next: URL) => mayShareCredentials(url, next);
  const post = (message: Json) =>
    withRetries(() => http({ method: "POST", url, credentials, body: message, follows }, signal), signal);

  let reply = await post(body);
  // Google Chat refuses a message that has any field but its own.
  if (reply.status === 400) reply = await post({ text: stringAt(body, "text") ?? "" });
  if (reply.status < 300) return;
  const ownWords = [url.pathname, ...url.pathname.split("/"), ...url.searchParams.values()];
  const reason = ownWords
    .filter((word) => word.length >= SHORTEST_SECRET)
    .reduce((text, word) => text.replaceAll(word, MASK), reasonIn(reply) ?? "no reason given");
  throw new OperationalError(
    `The notification was refused (HTTP ${reply.status}): ${reason}. Check FLEETWRIGHT_NOTIFY_URL.`,
  );
}
