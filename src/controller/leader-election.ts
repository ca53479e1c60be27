import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { messageOf } from "../lib/errors.ts";
import { deadline } from "../lib/io/deadline.ts";
import type { LeaseRecord, LeaseStore } from "../model/lease.ts";

/** Others take over after this. The leader stops well before, so that its last request has time to land. */
const LEASE_MS = 15_000;
const LEADS_FOR_MS = 10_000;
const RENEW_MS = 2000;
const LOOK_MS = 1000;
const REQUEST_MS = 4000;

export interface Candidacy {
  store: LeaseStore;
  identity: string;
  log: Logger;
  onChange(isLeading: boolean): void;
  /** On the leader: another replica has been asked to fetch. */
  onNudge(): void;
}

export interface Election {
  /** By the clock, not by a timer, so that it is right in the first instant after a pause. */
  isLeading(): boolean;
  /** The Lease could be read when that was last tried. */
  isInTouch(): boolean;
  nudge(): void;
  /** Releases the Lease, so that another takes over at once. */
  resign(): Promise<void>;
}

/** No two clocks are compared: a Lease has expired once it has not changed for its duration on our own. */
export function campaign({ store, identity, log, onChange, onNudge }: Candidacy): Election {
  const stopping = new AbortController();
  let renewed: { monotonic: number; wall: number } | undefined;
  let seen: { record: LeaseRecord; since: number } | undefined;
  let [wasLeading, wantsNudge, lastNudge, lastError] = [false, false, "", "not tried yet"];

  // A monotonic clock stands still while a machine sleeps, and the other can be set back.
  const isLeading = () =>
    renewed !== undefined && Math.max(performance.now() - renewed.monotonic, Date.now() - renewed.wall) < LEADS_FOR_MS;
  const microTime = () => new Date().toISOString().replace("Z", "000Z");

  function announce(): void {
    if (wasLeading === isLeading()) return;
    wasLeading = !wasLeading;
    log.info({ identity }, wasLeading ? "leading" : "no longer leading");
    onChange(wasLeading);
  }

  function look(record: LeaseRecord): void {
    if (record.holder !== seen?.record.holder || record.renewTime !== seen.record.renewTime)
      seen = { record, since: performance.now() };
    if (record.nudge !== lastNudge && record.holder === identity) onNudge();
    lastNudge = record.nudge;
  }

  async function attempt(signal: AbortSignal): Promise<void> {
    const record = await store.read(signal);
    // A Lease that was deleted under its leader is not free, so what was last seen still counts.
    if (record) look(record);
    const isOurs = !seen || ["", identity].includes(seen.record.holder) || performance.now() - seen.since >= LEASE_MS;
    if (isOurs) {
      const started = { monotonic: performance.now(), wall: Date.now() };
      if (await store.write({ holder: identity, renewTime: microTime(), nudge: lastNudge }, LEASE_MS / 1000, signal))
        renewed = started;
      return;
    }
    renewed = undefined;
    if (wantsNudge && record)
      wantsNudge = !(await store.write({ ...record, nudge: microTime() }, LEASE_MS / 1000, signal));
  }

  async function within(work: (signal: AbortSignal) => Promise<unknown>, parent: AbortSignal): Promise<void> {
    const limit = deadline(parent, REQUEST_MS);
    const error = await work(limit.signal).then(() => "", messageOf);
    limit.release();
    if (error && error !== lastError && !parent.aborted) log.error(`Cannot use the Lease: ${error}`);
    lastError = error;
  }

  async function run(): Promise<void> {
    const { signal } = stopping;
    while (!signal.aborted) {
      // A term that ran out during a pause ends before another may begin.
      announce();
      await within(attempt, signal);
      announce();
      await sleep(isLeading() ? RENEW_MS : LOOK_MS, undefined, { signal }).catch(() => {});
    }
  }

  const running = run();
  return {
    isLeading,
    isInTouch: () => lastError === "",
    nudge() {
      wantsNudge = true;
    },
    async resign() {
      stopping.abort();
      await running;
      if (!isLeading()) return;
      renewed = undefined;
      await within(async (signal) => {
        const record = await store.read(signal);
        if (record?.holder === identity) await store.write({ ...record, holder: "" }, 1, signal);
      }, new AbortController().signal);
    },
  };
}
