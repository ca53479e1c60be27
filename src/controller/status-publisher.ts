// Keeps the status branch in step with the status store, and reads what other installations report there.

import { isDeepStrictEqual } from "node:util";
import { earlierStages, type TargetConfig } from "../model/fleet.ts";
import type { Heartbeats } from "../model/heartbeat.ts";
import type { TargetStatus } from "../model/status.ts";
import { nextBeatAt, parseHeartbeats } from "../publish/heartbeat.ts";
import { publish } from "../publish/status-branch.ts";
import { parseStatuses } from "../publish/status-files.ts";
import type { Head } from "../reconcile/context.ts";
import type { Site } from "../report/links.ts";
import type { StatusBranch } from "../source/status-branch.ts";
import type { StatusNews } from "./status-news.ts";
import type { StatusStore } from "./status-store.ts";
import { namesIn, type TargetSet } from "./target-set.ts";
import { type Observers, reportingFailures } from "./telemetry.ts";
import { createWorker } from "./worker.ts";

export interface PublisherOptions extends Observers {
  statusBranch: StatusBranch;
  site: Site | undefined;
  /** The longest time without a commit. Undefined for no heartbeat. */
  heartbeatMs?: number | undefined;
  targets: TargetSet;
  store: StatusStore;
  news: StatusNews;
  head(): Head | undefined;
  /** The branch has been read for the first time, or the report of an earlier stage has changed there. */
  onRead(): void;
  signal: AbortSignal;
}

export interface StatusPublisher {
  /** Reads the branch for the first time. If that fails, it keeps trying in the background. */
  open(): Promise<void>;
  /** What the branch said when it was first read. Undefined until then. */
  atStart(): ReadonlyMap<string, TargetStatus> | undefined;
  /** What the branch said about a target when it was last read. Undefined while a read is under way or failing. */
  lastRead(target: string): TargetStatus | undefined;
  /** All that the branch said when it was last read, and the head at which that read began. */
  lastKnown(): { statuses: ReadonlyMap<string, TargetStatus>; head: Head | undefined } | undefined;
  /** Reads the branch again, if other installations run some of the targets. */
  readSoon(): void;
  /** Compares the branch with the store now, even if the store has no news. */
  publishSoon(): void;
  stalledMs(): number;
  /** Ends the background work. */
  stop(): Promise<void>;
  /** After `stop`: publishes what is still unpublished. */
  flush(): Promise<void>;
}

/** When the store's statuses are to be committed. */
type Due = { when: "never" } | { when: "now" } | { when: "later"; time: number };

export const PUBLISH_PACING = { restMs: 1000, firstRetryMs: 1000, longestRetryMs: 60_000 };
const FOREIGN_STAGE_POLL_MS = 3000;

/** A workload cluster may wait for its parent, and for that one's other clusters. */
function relativesOf({ parent }: TargetConfig, declared: readonly TargetConfig[]): TargetConfig[] {
  return parent ? declared.filter((other) => (other.parent?.target ?? other.name) === parent.target) : [];
}

export function startStatusPublisher(options: PublisherOptions): StatusPublisher {
  const { statusBranch, site, targets, store, news, clock, signal } = options;
  let atStart: Map<string, TargetStatus> | undefined;
  let lastRead: Map<string, TargetStatus> | undefined;
  let lastKnown: ReturnType<StatusPublisher["lastKnown"]>;
  let wantsRead = false;
  let due: Due = { when: "never" };
  let heartbeats: Heartbeats = {};
  const beat = options.heartbeatMs ? { everyMs: options.heartbeatMs, startedAt: clock.now() } : undefined;

  /** The targets that another installation runs, and that are in an earlier stage than a waiting target of ours. */
  function foreignStages(): string[] {
    const declared = targets.declared();
    const ours = namesIn(targets);
    return declared
      .filter(({ name }) => store.get(name)?.waiting.length)
      .flatMap((waiting) => [...earlierStages(declared, waiting), ...relativesOf(waiting, declared)])
      .map(({ name }) => name)
      .filter((name) => !ours.includes(name));
  }

  async function read(): Promise<void> {
    const before = lastRead;
    // If the read fails, an old report must not let a later stage start.
    lastRead = undefined;
    const head = options.head();
    const files = await statusBranch.read(signal);
    const statuses = parseStatuses(files);
    heartbeats = parseHeartbeats(files);
    lastRead = statuses;
    lastKnown = { statuses, head };
    wantsRead = false;
    if (atStart) {
      if (foreignStages().some((name) => !isDeepStrictEqual(before?.get(name), statuses.get(name)))) options.onRead();
      return;
    }
    // The statuses so far were made without the branch's memory of which clusters existed. They must not replace it.
    for (const { target } of store.list()) store.delete(target);
    atStart = statuses;
    options.onRead();
  }

  async function write(): Promise<void> {
    due = { when: "never" };
    news.published();
    // An installation that runs only some targets may lag behind one that has a new target. So it retires none.
    const runsAll = targets.current().length === targets.declared().length;
    const hasValidSettings = options.head()?.desired.fleet !== undefined;
    const declared = runsAll && hasValidSettings ? targets.declared() : undefined;
    try {
      const publication = { statuses: store.list(), declared, site, beat: beat && { ...beat, now: clock.now() } };
      heartbeats = await publish(statusBranch, publication, signal);
    } catch (error) {
      due = { when: "now" };
      throw error;
    }
  }

  /** When the next commit is due, for delayed news or for the heartbeat. */
  function dueAt(): number {
    if (due.when === "now") return 0;
    const reported = store.list().map(({ target }) => target);
    const beatAt = beat ? nextBeatAt(heartbeats, reported, beat) : Number.POSITIVE_INFINITY;
    return due.when === "later" ? Math.min(due.time, beatAt) : beatAt;
  }

  function nextRun(): number | undefined {
    if (foreignStages().length > 0) return clock.now().getTime() + FOREIGN_STAGE_POLL_MS;
    return due.when !== "now" && Number.isFinite(dueAt()) ? dueAt() : undefined;
  }

  const exchange = reportingFailures("status-branch", options, signal, async () => {
    if (!atStart || wantsRead || foreignStages().length > 0) await read();
    if (dueAt() <= clock.now().getTime() && store.list().length > 0) await write();
    worker.requestAt(nextRun());
  });
  const worker = createWorker(exchange, PUBLISH_PACING, clock);

  function publishWithin(delayMs: number): void {
    const mayWait = delayMs > 0 && due.when !== "now";
    due = mayWait ? { when: "later", time: clock.now().getTime() + delayMs } : { when: "now" };
    worker.request();
  }
  news.subscribe(publishWithin);

  return {
    async open() {
      if ((await exchange()) === "retry") worker.request();
    },
    atStart: () => atStart,
    lastRead: (target) => lastRead?.get(target),
    lastKnown: () => lastKnown,
    readSoon() {
      if (targets.current().length === targets.declared().length) return;
      wantsRead = true;
      worker.request();
    },
    publishSoon: () => publishWithin(0),
    stalledMs: worker.stalledMs,
    stop: worker.stop,
    async flush() {
      if (due.when === "never" || !atStart) return;
      due = { when: "now" };
      await exchange();
    },
  };
}
