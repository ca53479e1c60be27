export interface Deadline {
  signal: AbortSignal;
  /** Starts the time again, for calls that may run long but not stay silent. */
  extend(): void;
  release(): void;
}

/** Aborts with the parent, or after a time. AbortSignal.any would leak on a daemon's long-lived parent. */
export function deadline(parent: AbortSignal, milliseconds: number): Deadline {
  const controller = new AbortController();
  const follow = () => controller.abort(parent.reason);
  const timer = setTimeout(
    () => controller.abort(new Error(`no answer within ${milliseconds / 1000} s`)),
    milliseconds,
  );
  if (parent.aborted) follow();
  parent.addEventListener("abort", follow);
  return {
    signal: controller.signal,
    extend: () => timer.refresh(),
    release() {
      clearTimeout(timer);
      parent.removeEventListener("abort", follow);
    },
  };
}

/** Doubles from `first` up to `most`, with jitter so that many clients do not retry in step. */
export function backoff(failures: number, first: number, most: number): number {
  return Math.min(most, first * 2 ** (failures - 1)) * (0.75 + Math.random() / 4);
}
