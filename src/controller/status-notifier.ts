// Tells the forge and the chat about news in the status store. Each has its own worker, so none can delay another.

import type { TargetStatus } from "../model/status.ts";
import type { Announce } from "../publish/notifiers.ts";
import type { Head } from "../reconcile/context.ts";
import type { StatusNews } from "./status-news.ts";
import { PUBLISH_PACING } from "./status-publisher.ts";
import type { StatusStore } from "./status-store.ts";
import { namesIn, type TargetSet } from "./target-set.ts";
import { type Activity, type Observers, reportingFailures } from "./telemetry.ts";
import { createWorker } from "./worker.ts";

export interface Notifier {
  activity: Activity;
  announce: Announce;
}

export interface NotifierOptions extends Observers {
  notifiers: readonly Notifier[];
  targets: TargetSet;
  store: StatusStore;
  news: StatusNews;
  head(): Head | undefined;
  /** What the status branch said about a target when we started. */
  statusAtStart(target: string): TargetStatus | undefined;
  signal: AbortSignal;
}

export interface StatusNotifier {
  /** Offers every target to every notifier. Each sends only what it has not sent yet. */
  notifySoon(): void;
  stop(): Promise<void>;
}

export function startStatusNotifier(options: NotifierOptions): StatusNotifier {
  const { targets, store, clock, signal } = options;

  async function announceAll(announce: Announce): Promise<void> {
    for (const target of namesIn(targets)) {
      const revision = options.head()?.commit ?? "";
      await announce({ target, revision, status: store.get(target), first: options.statusAtStart(target) }, signal);
    }
  }

  const workers = options.notifiers.map(({ activity, announce }) => {
    const task = reportingFailures(activity, options, signal, () => announceAll(announce));
    return createWorker(task, PUBLISH_PACING, clock);
  });

  function notifySoon(): void {
    for (const worker of workers) worker.request();
  }

  options.news.subscribe((delayMs) => {
    if (delayMs === 0) notifySoon();
    // What flaps is told once it has kept still, as on the status branch.
    else for (const worker of workers) worker.requestAt(clock.now().getTime() + delayMs);
  });

  return {
    notifySoon,
    async stop() {
      await Promise.all(workers.map((worker) => worker.stop()));
    },
  };
}
