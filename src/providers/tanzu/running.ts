// What a Tanzu cluster really runs, on either back end.

import { TMC_CLUSTER, type TmcStatus } from "../../backends/tmc/objects.ts";
import { type KubeObject, kindOf } from "../../lib/kube/object.ts";
import type { Live } from "../../model/backend.ts";
import { conditionStatus, type Running } from "../../model/running.ts";
import type { Unit } from "../../model/unit.ts";
import { running as clusterApiRunning } from "../cluster-api/running.ts";

export function running(root: KubeObject, unit: Unit, live: Live): Running {
  if (kindOf(root) !== TMC_CLUSTER) return clusterApiRunning(root, unit, live);
  // Mission Control gives a phase for each pool, and neither machines nor their versions.
  const { pools = {}, conditions = [] } = (root.status ?? {}) as Partial<TmcStatus>;
  const unmet = conditions.find(({ status }) => status === "FALSE");
  return {
    groups: Object.entries(pools).map(([name, { phase }]) => ({ name, isReady: phase === "READY" })),
    condition: unmet && conditionStatus(unmet),
  };
}
