// Runs one pass over each target, stage by stage, for `sync` and `diff`. With `--wait`, it repeats until they are ready.

import pMap from "p-map";
import { sleep } from "../lib/clock.ts";
import { groupBy } from "../lib/collections.ts";
import type { TargetConfig } from "../model/fleet.ts";
import { isUnderWay, type TargetStatus } from "../model/status.ts";
import type { Plan } from "../plan/plan.ts";
import type { Dependencies, Head, Result } from "../reconcile/context.ts";
import { createReconciler, type Reconciler } from "../reconcile/reconciler.ts";
import { askPeers, type Peers } from "./peers.ts";
import type { TargetSet } from "./target-set.ts";

export interface SyncOptions {
  head: Head;
  targets: TargetSet;
  published: ReadonlyMap<string, TargetStatus> | "unreadable";
  /** Keep reconciling until every unit is ready or something fails, for at most this long. */
  waitMs?: number | undefined;
  confirm?: ((target: string, plan: Plan) => Promise<boolean>) | undefined;
  onProgress?(target: string, done: number, total: number): void;
  signal: AbortSignal;
}

interface Run {
  config: TargetConfig;
  reconciler: Reconciler;
}

const TARGETS_AT_ONCE = 8;
const POLL_MS = 250;

/** For each target, returns the outcome of its first pass with the status of its last. */
export async function syncOnce(dependencies: Dependencies, options: SyncOptions): Promise<Result[]> {
  const { head, targets, published, waitMs, confirm, signal } = options;
  const { clock } = dependencies;
  targets.update(head.fleet);
  // A watch keeps the live objects fresh between passes. Only a command that waits needs that.
  const onChange = waitMs ? () => {} : undefined;
  const runs = targets.current().map(({ config, open }): Run => {
    return { config, reconciler: createReconciler(dependencies, { name: config.name, open }, onChange) };
  });
  const reconcilers = new Map(runs.map(({ config, reconciler }) => [config.name, reconciler]));
  const statuses = new Map(published === "unreadable" ? [] : published);
  const peers: Peers = {
    targets,
    reconcilerOf: (name) => reconcilers.get(name),
    statusOf: (name) => statuses.get(name),
  };
  const results = new Map<string, Result>();
  const deadline = clock.now().getTime() + (waitMs ?? 0);

  async function runPass({ config, reconciler }: Run): Promise<TargetStatus> {
    const { name } = config;
    const result = await reconciler.reconcile({
      ...(await askPeers(peers, config, head)),
      head,
      target: config,
      changed: "all",
      refresh: false,
      published: published === "unreadable" ? published : statuses.get(name),
      confirm: confirm && ((plan) => confirm(name, plan)),
      onProgress: (done, total) => options.onProgress?.(name, done, total),
      signal,
    });
    results.set(name, { ...result, ...results.get(name), status: result.status });
    statuses.set(name, result.status);
    return result.status;
  }

  async function runUntilDone(run: Run): Promise<void> {
    for (;;) {
      const status = await runPass(run);
      const isHalted = [...results.values()].some((result) => hasFailedRollout(result.status));
      if (!isUnderWay(status) || clock.now().getTime() >= deadline || isHalted) return;
      await sleep(clock, POLL_MS, signal);
    }
  }

  try {
    // Questions on a terminal come one at a time.
    const concurrency = confirm ? 1 : TARGETS_AT_ONCE;
    for (const stage of inStages(runs)) await pMap(stage, runUntilDone, { concurrency });
    return runs.flatMap(({ config }) => results.get(config.name) ?? []);
  } finally {
    await Promise.all(runs.map(({ reconciler }) => reconciler.close()));
  }
}

/** A target without a stage runs with the first stage. */
function inStages(runs: readonly Run[]): Run[][] {
  const first = Math.min(...runs.flatMap(({ config }) => config.stage ?? []));
  const byStage = groupBy(runs, ({ config }) => config.stage ?? first);
  return [...byStage].sort(([a], [b]) => a - b).map(([, stage]) => stage);
}

function hasFailedRollout({ units, settling = [] }: TargetStatus): boolean {
  return units.some(({ name, health }) => health === "failed" && settling.includes(name));
}
