// What an OpenShift cluster really runs, as far as Hive tells.

import { listAt, numberAt, stringAt, valueAt } from "../../lib/json.ts";
import { conditionOf } from "../../lib/kube/conditions.ts";
import { type KubeObject, kindOfId } from "../../lib/kube/object.ts";
import { type Live, presentObject } from "../../model/backend.ts";
import { type ConditionStatus, conditionStatus, type Running, type SeenGroup } from "../../model/running.ts";
import type { Unit } from "../../model/unit.ts";
import { firstTrue, isTrue } from "../shared/conditions.ts";
import { readyWorkers, versionOf } from "./health.ts";
import { HIVE_POOL } from "./kinds.ts";

/** Image sets are usually named after their release, as in "img4.19.3-x86-64". */
export function releaseOfImageSet(deployment: KubeObject): string | undefined {
  const name = stringAt(deployment, "spec", "provisioning", "imageSetRef", "name") ?? "";
  return /\d+\.\d+(?:\.\d+)?/.exec(name)?.[0];
}

export function running(deployment: KubeObject, unit: Unit, live: Live): Running {
  const isInstalled = valueAt(deployment, "spec", "installed") === true;
  const version = versionOf(deployment);
  // Hive has no object for the control plane, and reports none of its machines.
  const fixed = (unit.machines?.() ?? []).filter(({ isFixed }) => isFixed);
  const pools = unit.members
    .filter(({ id }) => kindOfId(id) === HIVE_POOL)
    .flatMap(({ id }) => presentObject(live.get(id)) ?? []);
  const isReachable = isTrue(deployment, "Ready") && !isTrue(deployment, "Unreachable");
  return {
    versions: isInstalled && version ? [version] : [],
    // Git chooses only the version of the install. After that, the cluster upgrades itself.
    wantedVersion: version ?? releaseOfImageSet(deployment),
    groups: [
      ...fixed.map(({ name, count }) => ({ name, wanted: count, isReady: isReachable })),
      ...pools.map(poolGroup),
    ],
    condition: troubleOf(deployment),
  };
}

function poolGroup(pool: KubeObject): SeenGroup {
  const hasCounts = listAt(pool, "status", "machineSets").length > 0;
  return {
    name: stringAt(pool, "spec", "name") ?? "",
    wanted: numberAt(pool, "spec", "replicas") ?? numberAt(pool, "status", "replicas"),
    ready: hasCounts ? readyWorkers(pool) : undefined,
  };
}

function troubleOf(deployment: KubeObject): ConditionStatus | undefined {
  const unmet = ["RequirementsMet", "Ready"]
    .map((type) => conditionOf(deployment, type))
    .find((condition) => condition?.status === "False");
  const trouble = firstTrue(deployment, "ProvisionFailed", "ProvisionStopped", "Unreachable", "SyncSetFailed") ?? unmet;
  return trouble && conditionStatus(trouble);
}
