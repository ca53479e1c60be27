// Passes the status store's changes through the flap filter, for the subscribers that must not be flooded.

import type { Clock } from "../lib/clock.ts";
import { createListeners } from "../lib/listeners.ts";
import { createFlapFilter } from "../publish/flap-filter.ts";
import type { StatusStore } from "./status-store.ts";

export interface StatusNews {
  /** `delayMs` says how long the report may wait. It is 0 unless all that changed is something that flaps. */
  subscribe(listener: (delayMs: number) => void): () => void;
  /** Tells the filter that the status branch is being written. */
  published(): void;
}

export function newsFrom(store: StatusStore, clock: Clock): StatusNews {
  const filter = createFlapFilter();
  const listeners = createListeners<[delayMs: number]>();
  store.subscribe((status, previous) => listeners.notify(filter.delay(status, previous, clock.now().getTime())));
  return { subscribe: listeners.subscribe, published: () => filter.published(clock.now().getTime()) };
}
