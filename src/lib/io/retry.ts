// The one policy for repeating an HTTP request: which failures are worth it, how often, and after how long.

import type { IncomingHttpHeaders } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { backoff } from "../backoff.ts";
import { ConnectionError } from "./http.ts";

interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
}

const ATTEMPTS = 4;
const THROTTLED_ATTEMPTS = 10;
const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 5000;
/** If the server asks for a longer wait than this, the request fails at once. */
const LONGEST_RETRY_AFTER_MS = 60_000;

/**
 * Repeats `attempt` after a broken connection, a server's error or a request to slow down. It resolves with the last
 * answer, whatever its status. `isFinal` names the errors of a server that would only happen again.
 */
export async function withRetries<Reply extends Answer>(
  attempt: (isRetry: boolean) => Promise<Reply>,
  signal: AbortSignal,
  isFinal: (reply: Reply) => boolean = () => false,
): Promise<Reply> {
  for (let attempts = 1; ; attempts++) {
    let askedMs = 0;
    try {
      const reply = await attempt(attempts > 1);
      askedMs = retryAfterMs(reply.headers);
      if (attempts >= attemptsFor(reply) || askedMs > LONGEST_RETRY_AFTER_MS || isFinal(reply)) return reply;
    } catch (error) {
      const isTransient = error instanceof ConnectionError && error.isTransient;
      if (!isTransient || attempts >= ATTEMPTS) throw error;
    }
    await sleep(Math.max(askedMs, backoff(attempts, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS)), undefined, { signal });
  }
}

/** GitHub asks a client to slow down with a 403, too. */
export function isThrottled({ status, headers }: Answer): boolean {
  const namesLimit = headers["retry-after"] !== undefined || headers["x-ratelimit-remaining"] === "0";
  return status === 429 || (status === 403 && namesLimit);
}

function attemptsFor(answer: Answer): number {
  if (isThrottled(answer)) return THROTTLED_ATTEMPTS;
  return answer.status >= 500 ? ATTEMPTS : 1;
}

/** `Retry-After` holds a number of seconds or an HTTP date. A forge may give the time at which its limit ends instead. */
function retryAfterMs(headers: IncomingHttpHeaders): number {
  const header = headers["retry-after"];
  if (header === undefined) {
    const endsAt = headers["x-ratelimit-remaining"] === "0" ? Number(headers["x-ratelimit-reset"]) : 0;
    return endsAt ? endsAt * 1000 - Date.now() : 0;
  }
  // Date.parse also accepts a bare number such as "0", but an HTTP date always has letters.
  const milliseconds = /[a-z]/i.test(header) ? Date.parse(header) - Date.now() : Number(header) * 1000;
  return milliseconds || 0;
}
