// Runs one pass over each target, stage by stage, for `sync` and `diff`. With `--wait`, it repeats until they are ready.

import pMap from "p-map";
import { isValid } from "../desired/fleet.ts";
import { sleep } from "../lib/clock.ts";
import { groupBy } from "../lib/collections.ts";
import { kindOfId } from "../lib/kube/object.ts";
import type { TargetConfig } from "../model/fleet.ts";
import { underAnyName } from "../model/fleet.ts";
import { hasFailed, isUnderWay, latestStatus, type TargetStatus } from "../model/status.ts";
import type { Plan } from "../plan/plan.ts";
import { inTurnOrder, isCanary } from "../plan/workload-turns.ts";
import type { Dependencies, Head, ReconcileRequest, Result } from "../reconcile/context.ts";
import { isPolled } from "../reconcile/context.ts";
import { createReconciler, type Reconciler } from "../reconcile/reconciler.ts";
import { askPeers, mergedStatuses, type Peers } from "./peers.ts";
import { type TargetSet, workloadsIn } from "./target-set.ts";

export interface SyncOptions {
  head: Head;
  targets: TargetSet;
  published: ReadonlyMap<string, TargetStatus> | "unreadable";
  /** Keep reconciling until every unit is ready or something fails, for at most this long. */
  waitMs?: number | undefined;
  confirm?: ((target: string, plan: Plan) => Promise<boolean>) | undefined;
  onProgress?(target: string, done: number, total: number): void;
  /** For a caller that keeps its reconcilers from one run to the next. */
  reconcilerFor?: typeof createReconciler;
  signal: AbortSignal;
}

interface Run {
  config: TargetConfig;
  reconciler: Reconciler;
}

const TARGETS_AT_ONCE = 8;
const POLL_MS = 250;

/** For each target, returns the result of its last pass, with the writes of all its passes. */
export async function syncOnce(dependencies: Dependencies, options: SyncOptions): Promise<Result[]> {
  const { head, targets, published, waitMs, confirm, reconcilerFor = createReconciler, signal } = options;
  const { clock } = dependencies;
  const statuses = new Map(published === "unreadable" ? [] : published);
  targets.update(
    head.fleet,
    workloadsIn(head, [], (name) => statuses.get(name)),
  );
  // A watch keeps the live objects fresh between passes. Only a command that waits needs that.
  const onChange = waitMs ? () => {} : undefined;
  const runs = targets.current().map(({ config, open, access }): Run => {
    return { config, reconciler: reconcilerFor(dependencies, { name: config.name, open, access }, onChange) };
  });
  const reconcilers = new Map(runs.map(({ config, reconciler }) => [config.name, reconciler]));
  const surveys = new Map<string, TargetStatus>();
  const peers: Peers = {
    targets,
    reconcilerOf: (name) => reconcilers.get(name),
    statusOf: (name) => statuses.get(name),
    reports: () => ({ statuses: mergedStatuses(surveys.values(), statuses.values(), dependencies.path), awaited: [] }),
    now: clock.now,
  };
  const results = new Map<string, Result>();
  const deadline = clock.now().getTime() + (waitMs ?? 0);

  async function requestFor({ config }: Run): Promise<ReconcileRequest> {
    return {
      ...(await askPeers(peers, config, head)),
      head,
      target: config,
      changed: "all",
      refresh: false,
      published: published === "unreadable" ? published : latestStatus(config, statuses),
      signal,
    };
  }

  async function survey(run: Run): Promise<void> {
    const { status } = await run.reconciler.reconcile({ ...(await requestFor(run)), isSurvey: true });
    surveys.set(status.target, status);
  }

  async function runPass(run: Run): Promise<TargetStatus> {
    const { name } = run.config;
    const result = await run.reconciler.reconcile({
      ...(await requestFor(run)),
      confirm: confirm && ((plan) => confirm(name, plan)),
      onProgress: (done, total) => options.onProgress?.(name, done, total),
    });
    results.set(name, withEarlierWrites(result, results.get(name)));
    statuses.set(name, result.status);
    return result.status;
  }

  async function runUntilDone(run: Run, first?: TargetStatus): Promise<void> {
    for (let status = first ?? (await runPass(run)); ; status = await runPass(run)) {
      const isHalted = [...results.values()].some((result) => hasFailedRollout(result.status));
      if (!isUnderWay(status) || clock.now().getTime() >= deadline || isHalted) return;
      await sleep(clock, POLL_MS, signal);
    }
  }

  /** A cluster may need its add-ons to become ready, so those run while its target waits for it. */
  async function runWithWorkloads(run: Run): Promise<void> {
    const first = await runPass(run);
    const workloads = inTurnOrder(
      runs.map(({ config }) => config),
      run.config.name,
    ).flatMap((config) => runs.filter((each) => each.config === config));
    await Promise.all([runUntilDone(run, first), runWorkloads(workloads, run.config)]);
  }

  async function runWorkloads(workloads: readonly Run[], { rollout }: TargetConfig): Promise<void> {
    // With `--wait` they all keep asking for their turn. Otherwise each gets one pass, after those that it may wait for.
    if (waitMs && !confirm) {
      await Promise.all(workloads.map((run) => runUntilDone(run)));
      return;
    }
    const concurrency = confirm ? 1 : Math.min(rollout?.maxConcurrent ?? TARGETS_AT_ONCE, TARGETS_AT_ONCE);
    for (const wave of groupBy(workloads, ({ config }) => config.parent && isCanary(config.parent)).values()) {
      await pMap(wave, (run) => runUntilDone(run), { concurrency });
    }
  }

  try {
    // Questions on a terminal come one at a time.
    const concurrency = confirm ? 1 : TARGETS_AT_ONCE;
    const leading = runs.filter(({ config }) => !config.parent || !reconcilers.has(config.parent.target));
    // Without a status, only a look at a target can tell whether it has a server that another is about to get.
    const unreported = leading.filter(({ config }) => !underAnyName(config, (name) => statuses.get(name)));
    if (leading.length > 1 && hasIdentities(head, dependencies))
      await pMap(unreported, survey, { concurrency: TARGETS_AT_ONCE });

    for (const stage of inStages(leading)) await pMap(stage, runWithWorkloads, { concurrency });
    // A target that waited for another to give up a server may go on now.
    const awaiting = runs.filter(({ config }) => runs.length > 1 && isPolled(results.get(config.name)?.outcome));
    for (const stage of inStages(awaiting)) await pMap(stage, (run) => runUntilDone(run), { concurrency });
    return runs.flatMap(({ config }) => results.get(config.name) ?? []);
  } finally {
    await Promise.all(runs.map(({ reconciler }) => reconciler.close()));
  }
}

function withEarlierWrites(latest: Result, earlier: Result | undefined): Result {
  const outcome = latest.outcome ?? earlier?.outcome;
  if (!outcome) return latest;
  const written = [earlier, latest].flatMap((result) => result?.outcome?.written ?? []);
  return { ...latest, outcome: { ...outcome, written } };
}

function hasIdentities({ desired }: Head, { loader }: Dependencies): boolean {
  const members = [...desired.targets.values()]
    .filter(isValid)
    .flatMap((target) => target.units().flatMap((unit) => unit.members));
  return members.some(({ id }) => loader.traits.of(kindOfId(id)).identities);
}

/** A target without a stage runs with the first stage. */
function inStages(runs: readonly Run[]): Run[][] {
  const first = Math.min(...runs.flatMap(({ config }) => config.stage ?? []));
  const byStage = groupBy(runs, ({ config }) => config.stage ?? first);
  return [...byStage].sort(([a], [b]) => a - b).map(([, stage]) => stage);
}

function hasFailedRollout({ units, settling = [] }: TargetStatus): boolean {
  return units.some((unit) => hasFailed(unit) && settling.includes(unit.name));
}
