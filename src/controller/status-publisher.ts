import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import { earlierStages } from "../model/fleet.ts";
import type { TargetStatus } from "../model/status.ts";
import { createFlapFilter } from "../publish/flap-filter.ts";
import type { Announce } from "../publish/notifiers.ts";
import { parseStatuses, publish } from "../publish/status-branch.ts";
import type { Head, Result } from "../reconcile/reconciler.ts";
import type { Site } from "../report/links.ts";
import type { StatusBranch } from "../source/status-branch.ts";
import { logResult } from "./log-result.ts";
import type { Activity, Telemetry } from "./telemetry.ts";
import { reporting } from "./telemetry.ts";
import { createWorker } from "./worker.ts";

export interface ReporterParts {
  statusBranch: StatusBranch;
  site: Site | undefined;
  announcers: readonly [Activity, Announce][];
  log: Logger;
  telemetry: Telemetry;
}

export interface Surroundings {
  head(): Head | undefined;
  /** The targets of this installation. */
  targets(): readonly string[];
  /** The branch has been read for the first time, or another installation's report has changed. */
  onRead(): void;
}

const PACING = { restMs: 1000, firstRetryMs: 1000, longestRetryMs: 60_000 };
const PEER_POLL_MS = 3000;
const LAST_PUSH_MS = 5000;

/** Holds each target's latest status, and passes it on. The branch and each forge have their own worker. */
export function createReporter(parts: ReporterParts, { head, targets, onRead }: Surroundings) {
  const { statusBranch, site, log } = parts;
  const stopping = new AbortController();
  const { signal } = stopping;
  const statuses = new Map<string, TargetStatus>();
  const damper = createFlapFilter();
  let published: Map<string, TargetStatus> | undefined;
  let peers: Map<string, TargetStatus> | undefined;
  let dueAt: number | undefined;

  /** Those in earlier stages that another installation looks after, while something here waits. */
  function foreignStages(): string[] {
    const fleet = head()?.fleet;
    const waiting = fleet?.targets.filter(({ name }) => statuses.get(name)?.waiting.length) ?? [];
    return fleet
      ? waiting
          .flatMap((each) => earlierStages(fleet, each).map(({ name }) => name))
          .filter((name) => !targets().includes(name))
      : [];
  }

  /** What the branch knew guards against creating a vanished cluster again, so it is read before it is written. */
  async function read(): Promise<void> {
    const before = peers;
    peers = undefined;
    peers = parseStatuses(await statusBranch.read(signal));
    const isNews =
      !published || foreignStages().some((name) => !isDeepStrictEqual(before?.get(name), peers?.get(name)));
    if (!published) statuses.clear();
    published ??= peers;
    if (isNews) onRead();
  }

  async function exchange(): Promise<void> {
    if (!published || foreignStages().length > 0) await read();
    if (dueAt !== undefined && dueAt <= Date.now() && statuses.size > 0) {
      dueAt = undefined;
      damper.published(Date.now());
      // An installation with only some targets may lag behind the one that has a new target, and retires none.
      const fleet = head()?.fleet.targets.length === targets().length ? head()?.revision.fleet : undefined;
      await publish(statusBranch, { statuses: [...statuses.values()], fleet, site }, signal).catch((error) => {
        dueAt = 0;
        throw error;
      });
    }
    publisher.requestAt(foreignStages().length > 0 ? Date.now() + PEER_POLL_MS : dueAt || undefined);
  }

  const exchangeOnce = reporting("status-branch", parts, signal, exchange);
  const publisher = createWorker(exchangeOnce, PACING);
  const announcers = parts.announcers.map(([activity, announce]) => {
    async function announceAll(): Promise<void> {
      for (const target of targets())
        await announce(
          { target, revision: head()?.commit ?? "", status: statuses.get(target), first: published?.get(target) },
          signal,
        );
    }
    return createWorker(reporting(activity, parts, signal, announceAll), PACING);
  });
  const announce = () => {
    for (const announcer of announcers) announcer.request();
  };

  return {
    statuses,
    workers: [publisher],
    announce,
    hasHistory: () => published !== undefined,
    lastKnown: (target: string) => published && (statuses.get(target) ?? published.get(target)),
    peer: (target: string) => (targets().includes(target) ? statuses : peers)?.get(target),
    async open(): Promise<void> {
      if ((await exchangeOnce()) === "retry") publisher.request();
    },
    /** Returns whether it is news. With `force`, the branch is checked even if not. */
    take(result: Result, force: boolean): boolean {
      const { status } = result;
      const previous = statuses.get(status.target);
      const isNews = logResult(log.child({ target: status.target }), result, previous);
      statuses.set(status.target, status);
      if (!isNews && !force) return false;
      const delay = isNews ? damper.delay(status, previous, Date.now()) : 0;
      dueAt = delay > 0 && dueAt !== 0 ? Date.now() + delay : 0;
      publisher.request();
      if (delay === 0) announce();
      return isNews;
    },
    /** `last` ends with the passes, whose reports then get a moment to go out. */
    async stop(last: Promise<unknown>, isAbrupt: boolean): Promise<void> {
      const patience = setTimeout(() => stopping.abort(new Error("stopping")), isAbrupt ? 0 : LAST_PUSH_MS);
      await Promise.all([last, publisher.stop()]);
      if (dueAt !== undefined && published && !isAbrupt) {
        dueAt = 0;
        await exchangeOnce();
      }
      clearTimeout(patience);
      stopping.abort(new Error("stopping"));
      await Promise.all(announcers.map((announcer) => announcer.stop()));
    },
  };
}
