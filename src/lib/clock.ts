// Time, as an argument. Code that waits takes a Clock, so that its tests need not wait.

export interface Clock {
  now(): Date;
  /** Milliseconds from an arbitrary start. Unlike `now`, this is never set back. */
  monotonicMs(): number;
  /** Calls `callback` once after a delay. Returns the function that cancels the call. */
  after(milliseconds: number, callback: () => void): () => void;
}

/** Resolves after a delay, or rejects with the signal's reason as soon as that is aborted. */
export function sleep(clock: Clock, milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const cancel = clock.after(milliseconds, () => {
      signal.removeEventListener("abort", onAbort);
      resolve();
    });
    function onAbort(): void {
      cancel();
      reject(signal.reason);
    }
    signal.addEventListener("abort", onAbort, { once: true });
  });
}

/** One pending call at a time. Setting it again replaces the call that was pending. */
export interface Timer {
  set(milliseconds: number, callback: () => void): void;
  clear(): void;
}

export function createTimer(clock: Clock): Timer {
  let cancel: (() => void) | undefined;
  return {
    set(milliseconds, callback) {
      cancel?.();
      cancel = clock.after(milliseconds, callback);
    },
    clear: () => cancel?.(),
  };
}
