import { setMaxListeners } from "node:events";
import { remember } from "../lib/collections.ts";
import type { TargetConfig } from "../model/fleet.ts";
import { earlierStages } from "../model/fleet.ts";
import { isStop } from "../model/step.ts";
import type { Outcome } from "../reconcile/context.ts";
import type { Dependencies, Head, Reconciler } from "../reconcile/reconciler.ts";
import { createReconciler } from "../reconcile/reconciler.ts";
import type { Commits } from "./commits.ts";
import type { ReporterParts } from "./status-publisher.ts";
import { createReporter } from "./status-publisher.ts";
import { isSameConnection, selectTargets, twinOf } from "./target-set.ts";
import { reporting } from "./telemetry.ts";
import type { Next, Worker } from "./worker.ts";
import { createWorker } from "./worker.ts";

export interface DaemonParts extends ReporterParts {
  setup: Dependencies;
  commits: Commits;
}

export interface Daemon {
  fetchSoon(): void;
  /** The forge says that there is a new commit. */
  pushed(): void;
  /** Lists everything again, whatever the watches say. */
  fullPassSoon(): void;
  /** A commit has been read, and some target has been reached. */
  isReady(): boolean;
  /** The longest that any piece of work has gone without progress. */
  stalledMs(): number;
  /** Abruptly, nothing more is written, not even a last report. */
  stop(isAbrupt: boolean): Promise<void>;
}

interface Loop extends Worker {
  config: TargetConfig;
  refresh: boolean;
  address(): string | undefined;
  /** Cuts the current pass short. */
  abort(): void;
}

export const GIT_PACING = { restMs: 50, firstRetryMs: 1000, longestRetryMs: 60_000 };
const PASS_PACING = { restMs: 20, firstRetryMs: 1000, longestRetryMs: 120_000 };
const LAST_PASS_MS = 1500;

/** Fetching, each target, and publishing all have their own worker, so that none can hold up another. */
export function startDaemon(parts: DaemonParts): Daemon {
  const { setup, commits, log, telemetry } = parts;
  const fetching = new AbortController();
  const loops = new Map<string, Loop>();
  let head: Head | undefined;

  function requestPasses(isAffected: (loop: Loop) => boolean = () => true): void {
    for (const loop of [...loops.values()].filter(isAffected)) loop.request();
  }

  const reporter = createReporter(parts, { head: () => head, targets: () => [...loops.keys()], onRead: requestPasses });

  async function pass(loop: Loop, runner: Reconciler, signal: AbortSignal): Promise<Next> {
    const { name } = loop.config;
    const [pinned, hadHistory, refresh, started] = [
      head as Head,
      reporter.hasHistory(),
      loop.refresh,
      performance.now(),
    ];
    const previous = reporter.lastKnown(name);
    loop.refresh = false;
    const result = await runner.reconcile({
      head: pinned,
      refresh,
      signal,
      twin: twinOf(name, loops),
      peer: reporter.peer,
      onProgress: loop.progress,
      published: hadHistory ? previous : "unreadable",
      superseded: () => fetching.signal.aborted || head !== pinned,
    });
    // A status made without the branch's history must not replace it.
    if (hadHistory !== reporter.hasHistory() || signal.aborted) return "idle";
    const { status, outcome } = result;
    telemetry.passed(result, (performance.now() - started) / 1000);
    if (previous && previous.appliedRevision !== status.appliedRevision && pinned.time)
      telemetry.applied(name, Math.max(0, Date.now() - pinned.time) / 1000);
    if (reporter.take(result, refresh))
      requestPasses((other) => earlierStages(pinned.fleet, other.config).some((earlier) => earlier.name === name));
    loop.requestAt(outcome && nextDeadline(outcome));
    return !outcome || outcome.unfinished || status.failed.some(({ final }) => !final) ? "retry" : "idle";
  }

  function startLoop(config: TargetConfig): Loop {
    const working = new AbortController();
    setMaxListeners(0, working.signal);
    const runner = createReconciler(setup, config, () => loop.request());
    const worker = createWorker(() => pass(loop, runner, working.signal), PASS_PACING);
    const loop: Loop = {
      ...worker,
      config,
      refresh: false,
      address: runner.address,
      abort: () => working.abort(new Error("stopping")),
      stop: () => worker.stop().then(runner.close),
    };
    return loop;
  }

  async function adopt(next: Head): Promise<void> {
    const configs = new Map(selectTargets(next.fleet, setup.only).map((config) => [config.name, config]));
    if (next.commit !== head?.commit) log.info({ revision: next.commit }, "new commit");
    head = next;
    for (const [name, loop] of loops) {
      const config = configs.get(name);
      if (config && isSameConnection(config, loop.config)) {
        loop.config = config;
        continue;
      }
      loops.delete(name);
      loop.abort();
      await loop.stop();
      if (!config && reporter.statuses.delete(name)) telemetry.forget(name);
    }
    for (const config of configs.values()) remember(loops, config.name, () => startLoop(config));
    requestPasses();
    reporter.announce();
  }

  const fetcher = createWorker(
    reporting("fetch", parts, fetching.signal, async () => {
      const latest = await commits.latest(fetching.signal);
      if (!head) await reporter.open();
      if (latest !== head && !fetching.signal.aborted) await adopt(latest);
    }),
    GIT_PACING,
  );
  fetcher.request();

  return {
    fetchSoon: fetcher.request,
    pushed: fetcher.request,
    fullPassSoon() {
      fetcher.request();
      for (const loop of loops.values()) loop.refresh = true;
      requestPasses();
    },
    isReady: () => [...reporter.statuses.values()].some(({ state }) => state !== "unreachable"),
    stalledMs: () => Math.max(...[fetcher, ...reporter.workers, ...loops.values()].map((worker) => worker.stalledMs())),
    async stop(isAbrupt) {
      fetching.abort(new Error("stopping"));
      // A pass gets a moment to report what it has written. The inventory is written ahead, so it may be cut anywhere.
      const grace = setTimeout(() => [...loops.values()].map((loop) => loop.abort()), isAbrupt ? 0 : LAST_PASS_MS);
      await reporter.stop(
        fetcher.stop().then(() => Promise.all([...loops.values()].map((loop) => loop.stop()))),
        isAbrupt,
      );
      clearTimeout(grace);
    },
  };
}

/** When a window opens, or a suspension or a truce ends. */
function nextDeadline({ plan }: Outcome): number | undefined {
  const times = plan.steps.filter(isStop).flatMap(({ until }) => until?.getTime() ?? []);
  return times.length > 0 ? times.reduce((a, b) => Math.min(a, b)) : undefined;
}
