import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { messageOf } from "../model/fault.ts";
import type { TargetConfig } from "../model/fleet.ts";
import type { TargetStatus } from "../model/status.ts";
import type { Site } from "../report/forge.ts";
import type { StatusBranch } from "../source/status-branch.ts";
import type { Announce } from "./announcer.ts";
import type { Commits } from "./commits.ts";
import { createDamper } from "./damper.ts";
import { logResult } from "./log-result.ts";
import { parseStatuses, publish } from "./publisher.ts";
import type { Result } from "./target-runner.ts";
import { createTargetRunner, type Head, type Setup } from "./target-runner.ts";
import { isSameConnection, selectTargets, twinOf } from "./targets.ts";
import { createWorker, type Next, type Worker } from "./worker.ts";

export interface DaemonParts {
  setup: Setup;
  commits: Commits;
  statusBranch: StatusBranch;
  site: Site | undefined;
  announce: Announce | undefined;
  log: Logger;
}

export interface Daemon {
  fetchSoon(): void;
  /** Lists everything again, whatever the watches say. */
  fullPassSoon(): void;
  /** A commit has been read, and some target has been reached. */
  isReady(): boolean;
  stop(): Promise<void>;
}

interface Loop extends Worker {
  config: TargetConfig;
  refresh: boolean;
  address(): string | undefined;
}

const GIT_PACING = { restMs: 50, firstRetryMs: 1000, longestRetryMs: 60_000 };
const PASS_PACING = { restMs: 50, firstRetryMs: 1000, longestRetryMs: 120_000 };
const STATUS_PACING = { restMs: 1000, firstRetryMs: 1000, longestRetryMs: 60_000 };
const LAST_PASS_MS = 1500;
const LAST_PUSH_MS = 5000;

/** Fetching, each target, and publishing all have their own worker, so that none can hold up another. */
export function startDaemon({ setup, commits, statusBranch, site, announce, log }: DaemonParts): Daemon {
  const [working, pushing] = [new AbortController(), new AbortController()];
  setMaxListeners(0, working.signal);
  const loops = new Map<string, Loop>();
  const statuses = new Map<string, TargetStatus>();
  let head: Head | undefined;
  let published: Map<string, TargetStatus> | undefined;
  let unpublished = false;
  let stopping = false;
  const damper = createDamper();
  let damped: NodeJS.Timeout | undefined;

  /** Logs a failure once, and once more when it is over. */
  function reporting(activity: string, task: () => Promise<Next>): () => Promise<Next> {
    let lastError: string | undefined;
    return async () => {
      try {
        const next = await task();
        if (lastError !== undefined) log.info(`${activity} works again`);
        lastError = undefined;
        return next;
      } catch (error) {
        if (messageOf(error) !== lastError && !working.signal.aborted) log.error(messageOf(error));
        lastError = messageOf(error);
        return "retry";
      }
    };
  }

  function takeIn(result: Result, refresh: boolean): void {
    const { status } = result;
    const previous = statuses.get(status.target);
    const isNews = logResult(log.child({ target: status.target }), result, previous);
    if (isNews || refresh) markUnpublished(isNews ? damper.delay(status, previous, Date.now()) : 0);
    statuses.set(status.target, status);
    announcer.request();
  }

  function startLoop(config: TargetConfig): Loop {
    const { name } = config;
    const runner = createTargetRunner(setup, config, () => loop.request());
    const worker = createWorker(async () => {
      const [pinned, history, refresh] = [head as Head, published, loop.refresh];
      loop.refresh = false;
      const previous = statuses.get(name);
      const result = await runner.pass({
        ...{ head: pinned, refresh, twin: twinOf(name, loops), signal: working.signal },
        published: history ? (previous ?? history.get(name)) : "unreadable",
        superseded: () => stopping || head !== pinned,
      });
      // A status made without the branch's history must not replace it.
      if (history !== published) return "idle";
      takeIn(result, refresh);
      return !result.outcome || result.outcome.unfinished || result.status.failed.length > 0 ? "retry" : "idle";
    }, PASS_PACING);
    const loop: Loop = {
      ...worker,
      config,
      refresh: false,
      address: runner.address,
      stop: () => worker.stop().then(runner.close),
    };
    return loop;
  }

  async function adopt(next: Head): Promise<void> {
    const configs = selectTargets(next.fleet, setup.only);
    if (next.commit !== head?.commit) log.info({ revision: next.commit }, "new commit");
    head = next;
    for (const [name, loop] of loops) {
      if (configs.some((config) => isSameConnection(config, loop.config))) continue;
      loops.delete(name);
      await loop.stop();
      if (!configs.some((config) => config.name === name)) statuses.delete(name);
    }
    for (const config of configs.filter(({ name }) => !loops.has(name))) loops.set(config.name, startLoop(config));
    for (const loop of loops.values()) loop.request();
    announcer.request();
  }

  /** What the branch knew guards against creating a vanished cluster again, so it is read before it is written. */
  async function readPublished(): Promise<void> {
    published = parseStatuses(await statusBranch.read(pushing.signal));
    statuses.clear();
    for (const loop of loops.values()) loop.request();
  }

  async function pushStatuses(): Promise<Next> {
    if (!published) await readPublished();
    if (!unpublished || statuses.size === 0) return "idle";
    unpublished = false;
    damper.published(Date.now());
    await publish(
      statusBranch,
      { statuses: [...statuses.values()], fleet: head?.revision.fleet, site },
      pushing.signal,
    ).catch((error) => {
      unpublished = true;
      throw error;
    });
    return "idle";
  }

  function markUnpublished(delayMs: number): void {
    unpublished = true;
    clearTimeout(damped);
    if (delayMs === 0) publisher.request();
    else damped = setTimeout(publisher.request, delayMs).unref();
  }

  async function announceAll(): Promise<Next> {
    for (const target of loops.keys()) {
      const [status, revision = ""] = [statuses.get(target), head?.commit];
      await announce?.(status?.revision === revision ? status : { target, revision }, working.signal);
    }
    return "idle";
  }

  const announcer = createWorker(reporting("the commit status", announceAll), STATUS_PACING);
  const push = reporting("the status branch", pushStatuses);
  const publisher = createWorker(push, STATUS_PACING);
  const fetcher = createWorker(
    reporting("fetching", async () => {
      const latest = await commits.latest(working.signal);
      if (!head && (await push()) === "retry") publisher.request();
      if (latest !== head) await adopt(latest);
      return "idle";
    }),
    GIT_PACING,
  );
  fetcher.request();

  return {
    fetchSoon: fetcher.request,
    fullPassSoon() {
      fetcher.request();
      for (const loop of loops.values()) {
        loop.refresh = true;
        loop.request();
      }
    },
    isReady: () => [...statuses.values()].some(({ state }) => state !== "unreachable"),
    async stop() {
      stopping = true;
      // A pass gets a moment to report what it has written. The inventory is written ahead, so it may be cut anywhere.
      const grace = setTimeout(() => working.abort(new Error("stopping")), LAST_PASS_MS);
      const patience = setTimeout(() => pushing.abort(new Error("stopping")), LAST_PUSH_MS);
      await fetcher.stop();
      await Promise.all([publisher, announcer, ...loops.values()].map((worker) => worker.stop()));
      clearTimeout(grace);
      working.abort(new Error("stopping"));
      if (unpublished && published) await push();
      clearTimeout(patience);
    },
  };
}
