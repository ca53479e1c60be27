// Keeps a target's back end open from one pass to the next.

import type { Backend } from "../model/backend.ts";

export interface Connection {
  open(): Promise<Backend>;
  /** Undefined while it is not open. */
  current(): Backend | undefined;
  close(): Promise<void>;
}

/** Opens a back end on first use. If that fails, the next use tries again. */
export function createConnection(openBackend: () => Promise<Backend>): Connection {
  let opening: Promise<Backend> | undefined;
  let backend: Backend | undefined;

  async function open(): Promise<Backend> {
    opening ??= openBackend();
    try {
      backend = await opening;
      return backend;
    } catch (error) {
      opening = undefined;
      throw error;
    }
  }

  async function close(): Promise<void> {
    const closing = opening;
    opening = undefined;
    const opened = await closing?.catch(() => undefined);
    if (backend === opened) backend = undefined;
    await opened?.close();
  }

  return { open, close, current: () => backend };
}
