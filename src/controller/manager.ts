// The daemon. It follows the config branch, keeps one loop running for each target, and connects them to the reports.
// Fetching, each target, the status branch and each notifier have their own worker, so that none can delay another.

import type { TargetConfig } from "../model/fleet.ts";
import { namesOf } from "../model/fleet.ts";
import type { TargetStatus } from "../model/status.ts";
import type { Dependencies, Head, Reports } from "../reconcile/context.ts";
import type { Site } from "../report/links.ts";
import type { StatusBranch } from "../source/status-branch.ts";
import type { Commits } from "./commits.ts";
import { mergedStatuses } from "./peers.ts";
import { newsFrom } from "./status-news.ts";
import { type Notifier, startStatusNotifier } from "./status-notifier.ts";
import { startStatusPublisher } from "./status-publisher.ts";
import { createStatusStore } from "./status-store.ts";
import { type LoopOptions, startTargetLoop, type TargetLoop } from "./target-loop.ts";
import type { TargetSet } from "./target-set.ts";
import { namesIn, workloadsIn } from "./target-set.ts";
import { reportingFailures, type Telemetry } from "./telemetry.ts";
import { createTurnstile } from "./turnstile.ts";
import { createWorker } from "./worker.ts";

export interface DaemonOptions {
  dependencies: Dependencies;
  commits: Commits;
  targets: TargetSet;
  statusBranch: StatusBranch;
  site: Site | undefined;
  heartbeatMs?: number | undefined;
  notifiers: readonly Notifier[];
  telemetry: Telemetry;
}

export interface Daemon {
  fetchSoon(): void;
  /** The forge says that there is a new commit. */
  pushed(): void;
  /** Lists everything again, whatever the watches say. */
  fullPassSoon(): void;
  /** The latest status of each target that it runs. */
  statuses(): readonly TargetStatus[];
  /** Whether a commit has been read, and some target has been reached. */
  isReady(): boolean;
  /** The longest time for which any piece of work has made no progress. */
  stalledMs(): number;
  /** After an abrupt stop nothing more is written, not even a last report. */
  stop(isAbrupt: boolean): Promise<void>;
}

export const GIT_PACING = { restMs: 50, firstRetryMs: 1000, longestRetryMs: 60_000 };

// On a normal stop, the passes get a moment to finish, and then their reports get a moment to go out.
const LAST_PASS_MS = 1500;
const LAST_PUSH_MS = 5000;

export function startDaemon(options: DaemonOptions): Daemon {
  const { dependencies, commits, targets, telemetry } = options;
  const { log, clock } = dependencies;
  const fetching = new AbortController();
  const reporting = new AbortController();
  const loops = new Map<string, TargetLoop>();
  const changedTargets = new Set<string>();
  let head: Head | undefined;
  let loopsUpdated = Promise.resolve();

  const store = createStatusStore();
  const news = newsFrom(store, clock);
  const reports = { ...options, log, clock, store, news, head: () => head, signal: reporting.signal };
  const publisher = startStatusPublisher({ ...reports, onRead: requestPasses });
  const notifier = startStatusNotifier({ ...reports, statusAtStart: (name) => publisher.atStart()?.get(name) });
  store.subscribe(noteChange);

  const loopOptions: LoopOptions = {
    dependencies,
    telemetry,
    store,
    publisher,
    turnstile: createTurnstile(clock),
    peers: {
      targets,
      reconcilerOf: (name) => loops.get(name),
      statusOf: (name) => (loops.has(name) ? store.get(name) : publisher.lastRead(name)),
      reports: peerReports,
      now: clock.now,
    },
    head: () => head,
    isStopping: () => fetching.signal.aborted,
    // Someone may have changed or deleted the status branch.
    onUnchangedFullPass() {
      publisher.publishSoon();
      notifier.notifySoon();
    },
  };

  function requestPasses(): void {
    for (const loop of loops.values()) loop.catchUp();
  }

  /** Another installation's targets count as reported once the branch has been read since the newest commit came. */
  function peerReports(): Reports {
    const known = publisher.lastKnown();
    const statuses = mergedStatuses(known?.statuses.values() ?? [], store.list(), dependencies.path);
    const reported = new Set(statuses.map(({ target }) => target));
    const ours = new Set(namesIn(targets));
    const isAwaited = (config: TargetConfig) =>
      ours.has(config.name) ? !namesOf(config).some((name) => reported.has(name)) : known?.head !== head;
    return {
      statuses,
      awaited: targets
        .declared()
        .filter((config) => !config.parent && isAwaited(config))
        .map(({ name }) => name),
    };
  }

  /** One commit changes every status. Looking at all loops for each of them would take the square of their number. */
  function noteChange({ target }: TargetStatus): void {
    if (changedTargets.size === 0) queueMicrotask(wakeDependents);
    changedTargets.add(target);
  }

  function wakeDependents(): void {
    const changed = [...changedTargets];
    changedTargets.clear();
    const firstStage = Math.min(...changed.flatMap((name) => loops.get(name)?.target.config.stage ?? []));
    for (const loop of loops.values()) {
      const { name, parent, stage = Number.NEGATIVE_INFINITY } = loop.target.config;
      const awaitsOther = loop.isPolled && changed.some((other) => other !== name);
      const mayGoOn = parent ? loop.hasNewsOfItsTurn() : awaitsOther || firstStage < stage;
      if (mayGoOn) loop.catchUp();
    }
  }

  /** A loop whose connection is out of date is cut short at once, so that it cannot apply the new commit. */
  function onTargetsChanged(): void {
    const current = new Map(targets.current().map((target) => [target.config.name, target]));
    const outdated = new Map<string, TargetLoop>();
    for (const [name, loop] of loops) {
      const target = current.get(name);
      if (target && target.connectionKey === loop.target.connectionKey) {
        loop.target = target;
        continue;
      }
      loops.delete(name);
      loop.abort();
      outdated.set(name, loop);
    }
    loopsUpdated = loopsUpdated.catch(() => {}).then(() => replaceLoops(outdated));
  }

  async function replaceLoops(outdated: ReadonlyMap<string, TargetLoop>): Promise<void> {
    for (const [name, loop] of outdated) {
      await loop.stop();
      const isGone = !targets.current().some(({ config }) => config.name === name);
      if (isGone && store.delete(name)) telemetry.forget(name);
    }
    for (const target of targets.current()) {
      const { name } = target.config;
      if (!loops.has(name)) loops.set(name, startTargetLoop(loopOptions, target));
    }
    requestPasses();
    notifier.notifySoon();
  }

  async function fetch(): Promise<void> {
    const latest = await commits.latest(fetching.signal);
    // The branch remembers which clusters existed, so it is read before the first pass.
    if (!head) await publisher.open();
    if (latest === head || fetching.signal.aborted) return;
    const lastStatus = (name: string) => store.get(name) ?? publisher.atStart()?.get(name);
    targets.update(latest.fleet, workloadsIn(latest, targets.declared(), lastStatus));
    telemetry.declare(targets.declared().map(({ name }) => name));
    if (latest.commit !== head?.commit) log.info({ revision: latest.commit }, "new commit");
    head = latest;
    await loopsUpdated;
  }

  const unsubscribe = targets.subscribe(onTargetsChanged);
  const fetcher = createWorker(reportingFailures("fetch", reports, fetching.signal, fetch), GIT_PACING, clock);
  fetcher.request();

  async function stopPasses(graceMs: number): Promise<void> {
    const cancelAbort = clock.after(graceMs, () => {
      for (const loop of loops.values()) loop.abort();
    });
    await fetcher.stop();
    unsubscribe();
    await loopsUpdated.catch(() => {});
    await Promise.all([...loops.values()].map((loop) => loop.stop()));
    cancelAbort();
  }

  return {
    fetchSoon: () => fetcher.request(),
    pushed: () => fetcher.request(),
    fullPassSoon() {
      fetcher.request();
      for (const loop of loops.values()) loop.requestFullPass();
    },
    statuses: store.list,
    isReady: () => store.list().some(({ state, awaitsCluster }) => state !== "unreachable" && !awaitsCluster),
    stalledMs: () => Math.max(...[fetcher, publisher, ...loops.values()].map((worker) => worker.stalledMs())),
    async stop(isAbrupt) {
      const reason = new Error("stopping");
      fetching.abort(reason);
      const cancelAbort = clock.after(isAbrupt ? 0 : LAST_PUSH_MS, () => reporting.abort(reason));
      await Promise.all([stopPasses(isAbrupt ? 0 : LAST_PASS_MS), publisher.stop()]);
      if (!isAbrupt) await publisher.flush();
      cancelAbort();
      reporting.abort(reason);
      await notifier.stop();
    },
  };
}
