// Says how long to wait before a retry.

/**
 * Returns the delay before the next retry. It doubles with each failure, from `firstMs` up to `maxMs`.
 * Up to a quarter is taken off at random, so that many clients do not retry at the same moment.
 */
export function backoff(failures: number, firstMs: number, maxMs: number): number {
  const delay = Math.min(maxMs, firstMs * 2 ** (failures - 1));
  const jitter = 0.75 + Math.random() / 4;
  return delay * jitter;
}
