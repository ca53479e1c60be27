// Elects one replica to do the writing, by a Lease that they share.

import { type Clock, sleep } from "../lib/clock.ts";
import { messageOf } from "../lib/errors.ts";
import { deadline } from "../lib/io/deadline.ts";
import type { Log } from "../lib/log.ts";
import type { LeaseRecord, LeaseStore } from "../model/lease.ts";

/** Another replica takes over once the Lease has not been renewed for this long. */
const LEASE_SECONDS = 15;
/** The leader stops well before that, so that its last request has time to arrive. */
const LEADS_FOR_MS = 10_000;
const RENEW_MS = 2000;
const FOLLOWER_POLL_MS = 1000;
const REQUEST_MS = 4000;

export interface ElectionOptions {
  store: LeaseStore;
  identity: string;
  log: Log;
  clock: Clock;
  onChange(isLeading: boolean): void;
  /** Called on the leader when a follower has received a webhook. */
  onNudge(): void;
}

export interface Election {
  /** This reads the clock and waits for no timer, so it is right even in the first instant after a pause. */
  isLeading(): boolean;
  /** Whether the last attempt to use the Lease worked. */
  isInTouch(): boolean;
  /** On a follower: asks the leader to fetch. */
  nudge(): void;
  /** Releases the Lease, so that another replica takes over at once. */
  resign(): Promise<void>;
}

/** The clocks of two replicas are never compared. A Lease has expired once it has not changed for long on our own. */
export function joinElection({ store, identity, log, clock, onChange, onNudge }: ElectionOptions): Election {
  const stopping = new AbortController();
  /** When our last successful renewal was sent. */
  let renewedAt: { monotonic: number; wall: number } | undefined;
  /** The Lease as we last saw it, and since when it has been like that. */
  let seen: { record: LeaseRecord; since: number } | undefined;
  let wasLeading = false;
  let wantsToNudge = false;
  let lastNudge = "";
  let lastError: string | undefined = "not tried yet";

  function isLeading(): boolean {
    if (!renewedAt) return false;
    // We ask both clocks: the monotonic one stands still while the machine sleeps, and the other can be set back.
    const elapsed = Math.max(clock.monotonicMs() - renewedAt.monotonic, clock.now().getTime() - renewedAt.wall);
    return elapsed < LEADS_FOR_MS;
  }

  /** A Lease's times have microseconds. */
  function microTime(): string {
    return clock.now().toISOString().replace("Z", "000Z");
  }

  function reportChange(): void {
    if (wasLeading === isLeading()) return;
    wasLeading = !wasLeading;
    log.info({ identity }, wasLeading ? "leading" : "no longer leading");
    onChange(wasLeading);
  }

  function observe(record: LeaseRecord): void {
    const hasChanged = record.holder !== seen?.record.holder || record.renewTime !== seen.record.renewTime;
    if (hasChanged) seen = { record, since: clock.monotonicMs() };
    if (record.nudge !== lastNudge && record.holder === identity) onNudge();
    lastNudge = record.nudge;
  }

  function mayTake(): boolean {
    if (!seen) return true;
    const { holder } = seen.record;
    return holder === "" || holder === identity || clock.monotonicMs() - seen.since >= LEASE_SECONDS * 1000;
  }

  async function takeOrFollow(signal: AbortSignal): Promise<void> {
    const record = await store.read(signal);
    // A Lease that was deleted under its leader is not free, so what we last saw still counts.
    if (record) observe(record);
    if (mayTake()) {
      const sentAt = { monotonic: clock.monotonicMs(), wall: clock.now().getTime() };
      const renewal = { holder: identity, renewTime: microTime(), nudge: lastNudge };
      if (await store.write(renewal, LEASE_SECONDS, signal)) renewedAt = sentAt;
      return;
    }
    renewedAt = undefined;
    if (!wantsToNudge || !record) return;
    const wasWritten = await store.write({ ...record, nudge: microTime() }, LEASE_SECONDS, signal);
    wantsToNudge = !wasWritten;
  }

  async function release(signal: AbortSignal): Promise<void> {
    const record = await store.read(signal);
    if (record?.holder === identity) await store.write({ ...record, holder: "" }, 1, signal);
  }

  /** Runs the work with a time limit, and logs a failure unless it is the same as the last. */
  async function attempt(work: (signal: AbortSignal) => Promise<void>, parent: AbortSignal): Promise<void> {
    const limit = deadline(parent, REQUEST_MS);
    const error = await work(limit.signal).then(() => undefined, messageOf);
    limit.release();
    if (error !== undefined && error !== lastError && !parent.aborted) log.error(`Cannot use the Lease: ${error}`);
    lastError = error;
  }

  async function run(): Promise<void> {
    const { signal } = stopping;
    while (!signal.aborted) {
      // A term that ran out while the process was paused must end before another may begin.
      reportChange();
      await attempt(takeOrFollow, signal);
      reportChange();
      await sleep(clock, isLeading() ? RENEW_MS : FOLLOWER_POLL_MS, signal).catch(() => {});
    }
  }

  const running = run();
  return {
    isLeading,
    isInTouch: () => lastError === undefined,
    nudge() {
      wantsToNudge = true;
    },
    async resign() {
      stopping.abort();
      await running;
      if (!isLeading()) return;
      renewedAt = undefined;
      await attempt(release, new AbortController().signal);
    },
  };
}
