// The latest status of each target that this installation runs. Whoever needs statuses subscribes here.

import { isDeepStrictEqual } from "node:util";
import { createListeners } from "../lib/listeners.ts";
import type { TargetStatus } from "../model/status.ts";

/** It holds statuses as a reconciler returns them, which is redacted. So a subscriber may show them to anyone. */
export interface StatusStore {
  get(target: string): TargetStatus | undefined;
  list(): TargetStatus[];
  /** Returns whether the status differs from the one that was stored. Only then are the listeners called. */
  set(status: TargetStatus): boolean;
  /** Returns whether there was a status. The listeners are not called. */
  delete(target: string): boolean;
  /** Returns the function that unsubscribes. */
  subscribe(listener: (status: TargetStatus, previous: TargetStatus | undefined) => void): () => void;
}

export function createStatusStore(): StatusStore {
  const statuses = new Map<string, TargetStatus>();
  const listeners = createListeners<[TargetStatus, TargetStatus | undefined]>();
  return {
    get: (target) => statuses.get(target),
    list: () => [...statuses.values()],
    set(status) {
      const previous = statuses.get(status.target);
      if (isDeepStrictEqual(status, previous)) return false;
      statuses.set(status.target, status);
      listeners.notify(status, previous);
      return true;
    },
    delete: (target) => statuses.delete(target),
    subscribe: listeners.subscribe,
  };
}
