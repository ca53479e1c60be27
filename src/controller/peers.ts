// What a pass must know about the other targets: their reports, the earlier stages, and whether one of them is the same cluster.

import { earlierStages, type TargetConfig } from "../model/fleet.ts";
import type { TargetStatus } from "../model/status.ts";
import { stageWait } from "../plan/guards/stages.ts";
import type { Delay } from "../plan/health.ts";
import { isBeingBuilt, workloadWait } from "../plan/workload-turns.ts";
import type { Head, ReconcileRequest, Reports } from "../reconcile/context.ts";
import type { Reconciler } from "../reconcile/reconciler.ts";
import type { TargetSet } from "./target-set.ts";

export interface Peers {
  targets: TargetSet;
  /** Undefined for a target that has just appeared, and is not running yet. */
  reconcilerOf(name: string): Pick<Reconciler, "address"> | undefined;
  statusOf(name: string): TargetStatus | undefined;
  reports(): Reports;
  now(): Date;
}

export async function askPeers(
  peers: Peers,
  target: TargetConfig,
  { commit }: Head,
): Promise<Pick<ReconcileRequest, "siblings" | "reports" | "twin" | "stageWait" | "stageWaitEnds" | "isBeingBuilt">> {
  const declared = peers.targets.declared();
  const wait = waitOf(peers, target, commit);
  return {
    siblings: declared.map(({ name }) => name),
    reports() {
      const { statuses, awaited } = peers.reports();
      return { statuses, awaited: awaited.filter((name) => name !== target.name) };
    },
    stageWait: wait?.reason,
    stageWaitEnds: wait?.until,
    isBeingBuilt: isBeingBuilt(target, peers.statusOf),
    // A workload cluster's address is known only once it is reached. Its inventory tells if it is another target too.
    twin: target.parent ? undefined : await twinOf(peers, target.name),
  };
}

/** Why a commit may not reach the target yet. A working tree is never applied, so it has nothing to wait for. */
export function waitOf(
  { targets, statusOf, now }: Peers,
  target: TargetConfig,
  commit: string | undefined,
): Delay | undefined {
  if (commit === undefined) return undefined;
  const declared = targets.declared();
  if (target.parent) return workloadWait(target, { declared, commit, now: now(), statusOf });
  const reason = stageWait(earlierStages(declared, target), commit, statusOf);
  return reason === undefined ? undefined : { reason };
}

/** Another target at the same address. Two targets on one cluster would prune each other's objects. */
async function twinOf({ targets, reconcilerOf }: Peers, name: string): Promise<string | undefined> {
  const names = targets.current().flatMap(({ config }) => (config.parent ? [] : config.name));
  const addresses = await Promise.all(names.map((each) => reconcilerOf(each)?.address()));
  const own = addresses[names.indexOf(name)];
  if (own === undefined) return undefined;
  return names.find((other, index) => other !== name && addresses[index] === own);
}

/** The statuses of the fleet in this folder of the repository. One from `latest` takes the place of the published one. */
export function mergedStatuses(
  published: Iterable<TargetStatus>,
  latest: Iterable<TargetStatus>,
  path: string,
): TargetStatus[] {
  const ofThisFleet = [...published, ...latest].filter((status) => status.path === path);
  return [...new Map(ofThisFleet.map((status) => [status.target, status])).values()];
}
