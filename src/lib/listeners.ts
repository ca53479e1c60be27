// A typed list of listeners for one kind of event.

export interface Listeners<Event extends unknown[]> {
  /** Returns the function that unsubscribes. */
  subscribe(listener: (...event: Event) => void): () => void;
  /** Calls the listeners at once, in the order in which they subscribed. */
  notify(...event: Event): void;
}

export function createListeners<Event extends unknown[]>(): Listeners<Event> {
  const listeners = new Set<(...event: Event) => void>();
  return {
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    notify(...event) {
      for (const listener of listeners) listener(...event);
    },
  };
}
