// Limits how long a call may take.

export interface Deadline {
  signal: AbortSignal;
  /** Restarts the timer. A call that may run long, but must not stay silent, does this whenever data arrives. */
  extend(): void;
  /** Stops the timer and detaches from the parent signal. The caller must do this when the call has ended. */
  release(): void;
}

/**
 * Creates a signal that aborts when the parent does, or when the time is up.
 * It avoids AbortSignal.any, which leaks memory when the parent lives as long as the daemon.
 */
export function deadline(parent: AbortSignal, milliseconds: number): Deadline {
  const controller = new AbortController();
  const abortWithParent = () => controller.abort(parent.reason);
  const abortWithTimeout = () => controller.abort(new Error(`no answer within ${milliseconds / 1000} s`));
  const timer = setTimeout(abortWithTimeout, milliseconds);
  if (parent.aborted) abortWithParent();
  parent.addEventListener("abort", abortWithParent);
  return {
    signal: controller.signal,
    extend: () => timer.refresh(),
    release() {
      clearTimeout(timer);
      parent.removeEventListener("abort", abortWithParent);
    },
  };
}

/** Stops waiting for work that others share, and that therefore goes on. */
export function untilAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
