import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { messageOf } from "../model/fault.ts";
import type { TargetConfig } from "../model/fleet.ts";
import type { TargetStatus } from "../model/status.ts";
import type { StatusBranch } from "../source/status-branch.ts";
import type { Commits } from "./commits.ts";
import { logResult } from "./log-result.ts";
import { parseStatuses, publish } from "./publisher.ts";
import { createTargetRunner, type Head, type Setup } from "./target-runner.ts";
import { isSameConnection, selectTargets, twinOf } from "./targets.ts";
import { createWorker, type Next, type Worker } from "./worker.ts";

export interface DaemonParts {
  setup: Setup;
  commits: Commits;
  statusBranch: StatusBranch;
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
export function startDaemon({ setup, commits, statusBranch, log }: DaemonParts): Daemon {
  const [working, pushing] = [new AbortController(), new AbortController()];
  setMaxListeners(0, working.signal);
  const loops = new Map<string, Loop>();
  const statuses = new Map<string, TargetStatus>();
  let head: Head | undefined;
  let published: Map<string, TargetStatus> | undefined;
  let unpublished = false;
  let stopping = false;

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
      if (logResult(log.child({ target: name }), result, previous) || refresh) markUnpublished();
      statuses.set(name, result.status);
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
    head = next;
    log.info({ revision: next.commit }, "new commit");
    for (const [name, loop] of loops) {
      if (configs.some((config) => isSameConnection(config, loop.config))) continue;
      loops.delete(name);
      await loop.stop();
      if (!configs.some((config) => config.name === name)) statuses.delete(name);
    }
    for (const config of configs.filter(({ name }) => !loops.has(name))) loops.set(config.name, startLoop(config));
    for (const loop of loops.values()) loop.request();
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
    await publish(
      statusBranch,
      { statuses: [...statuses.values()], fleet: head?.revision.fleet },
      pushing.signal,
    ).catch((error) => {
      unpublished = true;
      throw error;
    });
    return "idle";
  }

  function markUnpublished(): void {
    unpublished = true;
    publisher.request();
  }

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
      await Promise.all([publisher, ...loops.values()].map((worker) => worker.stop()));
      clearTimeout(grace);
      working.abort(new Error("stopping"));
      if (unpublished && published) await push();
      clearTimeout(patience);
    },
  };
}
