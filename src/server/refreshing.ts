// Keeps the latest result of a slow read, and reads again only while someone is asking.

import type { Clock } from "../lib/clock.ts";
import { messageOf } from "../lib/errors.ts";

export interface Latest<Value> {
  /** Undefined until a read has worked. */
  value: Value | undefined;
  /** Set while reads fail or hang. `since` is when the last good one began. */
  outage: { cause: string; since: Date | undefined } | undefined;
}

/** Once there is an earlier result, a request waits no longer than this for a newer one. */
const PATIENCE_MS = 1500;
const HANGS_AFTER_MS = 30_000;

export function refreshing<Value>(
  read: () => Promise<Value>,
  everyMs: number,
  clock: Clock,
): () => Promise<Latest<Value>> {
  let good: { value: Value; at: Date } | undefined;
  let failure: string | undefined;
  let attempt: { startedMs: number; done: Promise<void>; endedMs?: number } | undefined;

  async function readOnce(): Promise<void> {
    const at = clock.now();
    try {
      good = { value: await read(), at };
      failure = undefined;
    } catch (error) {
      failure = messageOf(error);
    }
    if (attempt) attempt.endedMs = clock.monotonicMs();
  }

  function withPatience(done: Promise<void>): Promise<void> {
    return new Promise((resolve) => {
      const cancel = clock.after(PATIENCE_MS, resolve);
      void done.then(cancel).then(() => resolve());
    });
  }

  return async () => {
    const now = clock.monotonicMs();
    if (!attempt || now - (attempt.endedMs ?? now) >= everyMs) attempt = { startedMs: now, done: readOnce() };
    await (good ? withPatience(attempt.done) : attempt.done);
    const hangs = attempt.endedMs === undefined && now - attempt.startedMs > HANGS_AFTER_MS;
    const cause = hangs ? "The repository is very slow to answer." : failure;
    return { value: good?.value, outage: cause === undefined ? undefined : { cause, since: good?.at } };
  };
}
