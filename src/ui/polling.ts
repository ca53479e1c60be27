// Keeps asking the server for one piece of data, and says when it cannot be had.

import { useEffect, useState } from "preact/hooks";

export type Failure =
  /** Nothing came, or not from our server. A proxy may be asking for a login. */
  { kind: "no-connection" } | { kind: "refused"; message: string };

export interface Polled<Data> {
  /** The last that came. Undefined until then. */
  data: Data | undefined;
  /** Set while requests fail. */
  failure: (Failure & { since: Date }) | undefined;
}

type Reply<Data> = { kind: "data"; data: Data; tag: string } | { kind: "unchanged" } | Failure;

const EVERY_MS = 2000;
const TIMEOUT_MS = 10_000;
const MOST_REMEMBERED = 20;

/** By URL, the newest last. A screen that was open before shows this at once, even without a connection. */
const remembered = new Map<string, unknown>();

function remember(url: string, data: unknown): void {
  remembered.delete(url);
  remembered.set(url, data);
  for (const old of [...remembered.keys()].slice(0, -MOST_REMEMBERED)) remembered.delete(old);
}

async function ask<Data>(url: string, tag: string, timeoutMs: number): Promise<Reply<Data>> {
  try {
    const headers = tag ? { "if-none-match": tag } : {};
    const response = await fetch(url, { headers, signal: AbortSignal.timeout(timeoutMs) });
    if (response.status === 304) return { kind: "unchanged" };
    const body = await response.json();
    if (response.ok) return { kind: "data", data: body, tag: response.headers.get("etag") ?? "" };
    return typeof body.error === "string" ? { kind: "refused", message: body.error } : { kind: "no-connection" };
  } catch {
    return { kind: "no-connection" };
  }
}

function after<Data>(before: Polled<Data>, reply: Reply<Data>): Polled<Data> {
  if (reply.kind === "data") return { data: reply.data, failure: undefined };
  if (reply.kind === "unchanged") return before.failure ? { ...before, failure: undefined } : before;
  return { ...before, failure: { ...reply, since: before.failure?.since ?? new Date() } };
}

/** Resolves when the next request is due. A tab that is hidden asks for nothing until it is shown. */
function untilDue(): Promise<void> {
  return new Promise((resolve) => {
    const whenShown = () => addEventListener("visibilitychange", () => resolve(), { once: true });
    setTimeout(() => (document.hidden ? whenShown() : resolve()), EVERY_MS);
  });
}

/** When `url` changes, the earlier data stays until the new has come. */
export function usePolled<Data>(url: string, timeoutMs = TIMEOUT_MS): Polled<Data> {
  const [polled, setPolled] = useState<Polled<Data>>({
    data: remembered.get(url) as Data | undefined,
    failure: undefined,
  });
  useEffect(() => {
    let isWanted = true;
    async function poll(): Promise<void> {
      for (let tag = ""; isWanted; await untilDue()) {
        const reply = await ask<Data>(url, tag, timeoutMs);
        if (reply.kind === "data") {
          tag = reply.tag;
          remember(url, reply.data);
        }
        if (isWanted) setPolled((before) => after(before, reply));
      }
    }
    void poll();
    return () => {
      isWanted = false;
    };
  }, [url, timeoutMs]);
  return polled;
}
