import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import type { TargetStatus } from "../model/status.ts";
import type { Plan } from "../plan/plan.ts";
import { createTargetRunner, type Head, type Result, type Setup } from "./target-runner.ts";
import { selectTargets, twinOf } from "./targets.ts";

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

/** Whether more time could still bring a target to readiness. */
export function isUnderWay({ state, units }: TargetStatus): boolean {
  if (units.some(({ health }) => health === "failed")) return false;
  return (
    state === "waiting" ||
    (state === "synced" && units.some(({ health }) => health === "progressing" || health === "degraded"))
  );
}

/** One pass over each selected target. */
export async function reconcileOnce(
  setup: Setup,
  { head, published, waitMs, confirm, onProgress, signal }: Once,
): Promise<Result[]> {
  const configs = selectTargets(head.fleet, setup.only);
  // Only while waiting is a watch worth its connections.
  const runners = new Map(
    configs.map((config) => [config.name, createTargetRunner(setup, config, waitMs ? () => {} : undefined)]),
  );
  const end = Date.now() + (waitMs ?? 0);
  try {
    return await pMap(
      runners,
      async ([name, runner]) => {
        const job = {
          ...{ head, signal, refresh: false, twin: twinOf(name, runners) },
          confirm: confirm && ((plan: Plan) => confirm(name, plan)),
          onProgress: (done: number, total: number) => onProgress?.(name, done, total),
        };
        const first = await runner.pass({
          ...job,
          published: published === "unreadable" ? published : published.get(name),
        });
        let { status } = first;
        while (isUnderWay(status) && Date.now() < end) {
          await sleep(POLL_MS, undefined, { signal });
          ({ status } = await runner.pass({ ...job, published: published === "unreadable" ? published : status }));
        }
        return { ...first, status };
      },
      // Questions on a terminal come one at a time.
      { concurrency: confirm ? 1 : TARGETS_AT_ONCE },
    );
  } finally {
    await Promise.all([...runners.values()].map((runner) => runner.close()));
  }
}
