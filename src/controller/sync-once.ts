import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { groupBy } from "../lib/collections.ts";
import type { TargetConfig } from "../model/fleet.ts";
import type { TargetStatus } from "../model/status.ts";
import { isUnderWay } from "../model/status.ts";
import type { Plan } from "../plan/plan.ts";
import type { Reconciler } from "../reconcile/reconciler.ts";
import { createReconciler, type Dependencies, type Head, type Result } from "../reconcile/reconciler.ts";
import { selectTargets, twinOf } from "./target-set.ts";

export interface Once {
  head: Head;
  published: ReadonlyMap<string, TargetStatus> | "unreadable";
  /** Keep reconciling until every unit is ready or something fails, for at most this long. */
  waitMs?: number | undefined;
  confirm?: ((target: string, plan: Plan) => Promise<boolean>) | undefined;
  onProgress?(target: string, done: number, total: number): void;
  signal: AbortSignal;
}

const TARGETS_AT_ONCE = 8;
const POLL_MS = 250;

/** One pass over each selected target, stage by stage. */
export async function reconcileOnce(
  setup: Dependencies,
  { head, published, waitMs, confirm, onProgress, signal }: Once,
): Promise<Result[]> {
  const configs = selectTargets(head.fleet, setup.only);
  // Only while waiting is a watch worth its connections.
  const runners = new Map(
    configs.map((config) => [config.name, createReconciler(setup, config, waitMs ? () => {} : undefined)]),
  );
  const end = Date.now() + (waitMs ?? 0);
  const latest = new Map(published === "unreadable" ? [] : published);
  const results = new Map<string, Result>();

  async function reconcile({ name }: TargetConfig): Promise<void> {
    const job = {
      head,
      signal,
      refresh: false,
      twin: twinOf(name, runners),
      peer: (other: string) => latest.get(other),
      confirm: confirm && ((plan: Plan) => confirm(name, plan)),
      onProgress: (done: number, total: number) => onProgress?.(name, done, total),
    };
    for (;;) {
      const result = await (runners.get(name) as Reconciler).reconcile({
        ...job,
        published: published === "unreadable" ? published : latest.get(name),
      });
      results.set(name, { ...result, ...results.get(name), status: result.status });
      latest.set(name, result.status);
      const isHalted = [...results.values()].some(({ status }) =>
        status.units.some((unit) => unit.health === "failed" && status.settling?.includes(unit.name)),
      );
      if (!isUnderWay(result.status) || Date.now() >= end || isHalted) return;
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  try {
    const first = Math.min(...configs.flatMap(({ stage }) => stage ?? []));
    for (const [, stage] of [...groupBy(configs, ({ stage }) => stage ?? first)].sort(([a], [b]) => a - b)) {
      // Questions on a terminal come one at a time.
      await pMap(stage, reconcile, { concurrency: confirm ? 1 : TARGETS_AT_ONCE });
    }
    return configs.flatMap(({ name }) => results.get(name) ?? []);
  } finally {
    await Promise.all([...runners.values()].map((runner) => runner.close()));
  }
}
