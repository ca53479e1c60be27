// The daemon's loop for one target: it runs a pass on each request, and puts the result in the status store.

import { setMaxListeners } from "node:events";
import type { Changed } from "../model/backend.ts";
import { latestStatus, type TargetStatus } from "../model/status.ts";
import { isStop } from "../model/step.ts";
import { liveHealth } from "../plan/health.ts";
import { turningPoints } from "../plan/under-way.ts";
import type { Dependencies, Head, Outcome, Result } from "../reconcile/context.ts";
import { isPolled } from "../reconcile/context.ts";
import { createReconciler } from "../reconcile/reconciler.ts";
import { findUnit } from "../reconcile/unit-list.ts";
import { logStatusChange, logWrites } from "./log-result.ts";
import { askPeers, type Peers, waitOf } from "./peers.ts";
import type { StatusPublisher } from "./status-publisher.ts";
import type { StatusStore } from "./status-store.ts";
import type { ResolvedTarget } from "./target-set.ts";
import type { Telemetry } from "./telemetry.ts";
import type { Turnstile } from "./turnstile.ts";
import { createWorker, type Next, type Worker } from "./worker.ts";

/** What the loops of all targets share. */
export interface LoopOptions {
  dependencies: Dependencies;
  telemetry: Telemetry;
  store: StatusStore;
  publisher: Pick<StatusPublisher, "atStart" | "readSoon">;
  peers: Peers;
  turnstile: Turnstile;
  head(): Head | undefined;
  isStopping(): boolean;
  /** A full pass has ended with the same status as before. */
  onUnchangedFullPass(): void;
}

export interface TargetLoop extends Pick<Worker, "request" | "stalledMs" | "stop"> {
  /** The manager replaces this when the settings change and the connection does not. */
  target: ResolvedTarget;
  /** Its last pass met something that no watch covers, such as another target's server. */
  isPolled: boolean;
  /** The head, or what is known of other targets, has changed. A target that this does not touch gets no pass. */
  catchUp(): void;
  /** Asks for a pass that lists everything again. */
  requestFullPass(): void;
  /** For a workload cluster: whether what it waited for in its last pass has changed. */
  hasNewsOfItsTurn(): boolean;
  address(): Promise<string | undefined>;
  /** Cuts the current pass short. The inventory is written ahead, so a pass may be cut anywhere. */
  abort(): void;
}

/** A new cluster is not ready until it has its add-ons, so no backoff may delay those. */
const NEW_CLUSTER_POLL_MS = 2000;
const PASS_PACING = { restMs: 20, firstRetryMs: 1000, longestRetryMs: 120_000 };

export function startTargetLoop(options: LoopOptions, target: ResolvedTarget): TargetLoop {
  const { dependencies, store, publisher } = options;
  const { clock } = dependencies;
  const { name } = target.config;
  const aborter = new AbortController();
  const { signal } = aborter;
  setMaxListeners(0, signal);
  let wantsFullPass = false;
  let lastWait: string | undefined;
  /** Set while the target is known to have nothing to do at this head. */
  let skippedTo: Head | undefined;

  const worker = createWorker(runInTurn, PASS_PACING, clock);
  const reconciler = createReconciler(dependencies, { name, open: target.open, access: target.access }, (id) =>
    worker.request(id === undefined ? undefined : { objects: [id] }),
  );

  function runInTurn(changed: Changed): Promise<Next> {
    const listsEverything = wantsFullPass || !store.get(name);
    if (!listsEverything) return runPass(changed);
    return options.turnstile(async () => (signal.aborted || options.isStopping() ? "idle" : runPass(changed)));
  }

  async function runPass(changed: Changed): Promise<Next> {
    const head = options.head();
    if (!head) return "idle";
    skippedTo = undefined;
    const { config } = loop.target;
    const refresh = wantsFullPass;
    wantsFullPass = false;
    const branch = publisher.atStart();
    const previous = branch && (store.get(name) ?? latestStatus(config, branch));
    const started = clock.monotonicMs();

    const fromPeers = await askPeers(options.peers, config, head);
    lastWait = fromPeers.stageWait;
    const result = await reconciler.reconcile({
      ...fromPeers,
      head,
      target: config,
      changed,
      refresh,
      published: branch ? previous : "unreadable",
      superseded: () => options.isStopping() || options.head() !== head,
      onProgress: worker.progress,
      signal,
    });
    // If the status branch was first read during the pass, this status lacks its memory. Another pass is on its way.
    if (publisher.atStart() !== branch || signal.aborted) return "idle";

    options.telemetry.passed(result, (clock.monotonicMs() - started) / 1000);
    measureLag(result.status, head, previous);
    const isNews = report(result);
    if (refresh && !isNews) options.onUnchangedFullPass();
    return scheduleNext(result, fromPeers.stageWaitEnds);
  }

  function skipToHead(): boolean {
    const head = options.head();
    if (!head || !worker.isIdle()) return false;
    if (head === skippedTo) return true;
    const published = store.get(name);
    const status = reconciler.skipTo({ head, target: loop.target.config, published });
    if (!status) return false;
    skippedTo = head;
    measureLag(status, head, published);
    report({ status });
    return true;
  }

  function scheduleNext(result: Result, waitEnds: Date | undefined): Next {
    if (result.status.awaitsCluster) {
      worker.requestAt(clock.now().getTime() + NEW_CLUSTER_POLL_MS);
      return "idle";
    }
    loop.isPolled = isPolled(result.outcome);
    if (loop.isPolled) publisher.readSoon();
    worker.requestAt(result.outcome && nextDeadline(result.outcome, result.status, waitEnds));
    return needsRetry(result) || loop.isPolled ? "retry" : "idle";
  }

  function measureLag({ appliedRevision }: TargetStatus, head: Head, previous: TargetStatus | undefined): void {
    const isNewlyApplied = previous !== undefined && previous.appliedRevision !== appliedRevision;
    const lagMs = clock.now().getTime() - Date.parse(head.info?.committedAt ?? "");
    if (isNewlyApplied && !Number.isNaN(lagMs)) options.telemetry.applied(name, Math.max(0, lagMs) / 1000);
  }

  function report({ passId, status, outcome }: Omit<Result, "passId"> & { passId?: string }): boolean {
    const log = dependencies.log.child({ target: name, pass: passId });
    logWrites(log, outcome?.written ?? []);
    const previous = store.get(name);
    const isNews = store.set(status);
    if (isNews) logStatusChange(log, status, previous);
    return isNews;
  }

  const loop: TargetLoop = {
    target,
    isPolled: false,
    request: worker.request,
    stalledMs: worker.stalledMs,
    address: reconciler.address,
    catchUp() {
      if (!skipToHead()) worker.request({ objects: [] });
    },
    hasNewsOfItsTurn() {
      if (!store.get(name)?.waiting.length) return false;
      return waitOf(options.peers, loop.target.config, options.head()?.commit)?.reason !== lastWait;
    },
    requestFullPass() {
      wantsFullPass = true;
      worker.request();
    },
    abort: () => aborter.abort(new Error("stopping")),
    stop: () => worker.stop().then(reconciler.close),
  };
  return loop;
}

function needsRetry({ status, outcome }: Result): boolean {
  return !outcome || outcome.unfinished || status.failed.some(({ final }) => !final);
}

/** The first time at which a window opens or a deadline passes, or a suspension, a backoff, a soak or a grace period ends. */
function nextDeadline(
  { plan, input }: Outcome,
  { units }: TargetStatus,
  waitEnds: Date | undefined,
): number | undefined {
  const times = plan.steps.filter(isStop).flatMap(({ until }) => until?.getTime() ?? []);
  if (waitEnds) times.push(waitEnds.getTime());
  for (const progress of plan.rolling.values()) {
    const ahead = turningPoints(input.target, progress).filter((time) => time > input.now);
    times.push(...ahead.map((time) => time.getTime()));
  }
  // A unit with such a time is never at rest, so the pass has looked at it.
  for (const unit of input.examined) {
    const health = findUnit(units, unit.name)?.health;
    const until = (health === "progressing" || health === "degraded") && liveHealth(input, unit, input.now).until;
    if (until) times.push(until.getTime());
  }
  return times.length > 0 ? times.reduce((a, b) => Math.min(a, b)) : undefined;
}
