// Lets only a few targets connect and list everything at a time.
// Hundreds at once would spend their time on TLS handshakes, run into timeouts, and all start over.

import type { Clock } from "../lib/clock.ts";

/** Runs the work when it is its turn. */
export type Turnstile = <Result>(work: () => Promise<Result>) => Promise<Result>;

const AT_ONCE = 16;
/** A target that is large, or does not answer, must not keep the others waiting. */
const LONGEST_TURN_MS = 5000;

export function createTurnstile(clock: Clock): Turnstile {
  const waiting: (() => void)[] = [];
  const inside = new Set<symbol>();

  function leave(ticket: symbol): void {
    if (inside.delete(ticket)) waiting.shift()?.();
  }

  return async (work) => {
    const ticket = Symbol("turn");
    await new Promise<void>((resolve) => {
      function enter(): void {
        inside.add(ticket);
        resolve();
      }
      if (inside.size < AT_ONCE) enter();
      else waiting.push(enter);
    });
    const cancel = clock.after(LONGEST_TURN_MS, () => leave(ticket));
    try {
      return await work();
    } finally {
      cancel();
      leave(ticket);
    }
  };
}
