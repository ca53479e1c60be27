// Forms a unit from each server, and from each EKS Anywhere cluster with its configs.

import { lazy } from "../../lib/collections.ts";
import { objectAt, stringAt } from "../../lib/json.ts";
import { findFields } from "../../lib/json-pointer.ts";
import { type KubeObject, kindOf } from "../../lib/kube/object.ts";
import { someOf } from "../../lib/text.ts";
import type { Document, Manifest, Manifests } from "../../model/document.ts";
import type { UnitContext } from "../../model/provider.ts";
import type { Unit } from "../../model/unit.ts";
import { unitsByLinks } from "../shared/grouping.ts";
import { allClusters, type Cluster, firstKey, idOfRef, isRenderedMode } from "./clusters.ts";
import { EKSA_CLUSTER, HARDWARE, MACHINE_CONFIG, TEMPLATE_CONFIG } from "./kinds.ts";
import { machineGroup } from "./machines.ts";
import { poolsIn } from "./pools.ts";
import { renderedUnit } from "./render/unit.ts";
import { bmcOf, credentialsOf } from "./servers.ts";

const CONFIG_REFS = [
  "/spec/datacenterRef",
  "/spec/controlPlaneConfiguration/machineGroupRef",
  "/spec/externalEtcdConfiguration/machineGroupRef",
  "/spec/workerNodeGroupConfigurations/*/machineGroupRef",
  "/spec/identityProviderRefs/*",
  "/spec/gitOpsRef",
  "/spec/templateRef",
];

/** The configs that an EKS Anywhere object of any provider refers to. */
export function configsOf(object: KubeObject): string[] {
  return findFields(object, CONFIG_REFS).flatMap((path) => idOfRef(object, objectAt(object, ...path)) ?? []);
}

/** A template without a namespace goes where the machine config that uses it is, if that is in the same file. */
export function namespaceOf(
  { value }: Document,
  fallback: string,
  sameFile: () => readonly Document[],
): string | undefined {
  const isConfig = value.apiVersion.startsWith("anywhere.eks.amazonaws.com/") && value.kind.endsWith("Config");
  if (!isConfig) return undefined;
  if (kindOf(value) !== TEMPLATE_CONFIG) return fallback;
  const uses = (other: Document) =>
    kindOf(other.value) === MACHINE_CONFIG &&
    stringAt(other.value, "spec", "templateRef", "name") === stringAt(value, "metadata", "name");
  return stringAt(sameFile().find(uses)?.value, "metadata", "namespace");
}

/** Each server is a unit, not the whole pool: one that is claimed must not hold up the others. */
export function units(free: Manifests, context: UnitContext): Unit[] {
  const { manifests, target } = context;
  const pools = poolsIn(manifests, target).pools.map(({ name }) => name);
  const mixed =
    pools.length > 1
      ? `The target has the hardware of ${pools.length} pools (${someOf(pools)}), but is one cluster. Declare targets in fleetwright.yaml.`
      : undefined;
  const servers = unitsByLinks("tinkerbell", free.ofKind(HARDWARE), free, ({ object }: Manifest) => [
    ...bmcOf(object),
    ...credentialsOf(object),
  ]);
  const clusters = allClusters(manifests);
  const native = lazy(() =>
    unitsByLinks("tinkerbell", manifests.ofKind(EKSA_CLUSTER), free, ({ object }) => configsOf(object)),
  );
  const unitOf = (cluster: Cluster, index: number): Unit =>
    isRenderedMode(target)
      ? renderedUnit(cluster, context)
      : {
          ...(native()[index] as Unit),
          machines: lazy(() => cluster.groups.map((group) => machineGroup(cluster, group))),
        };
  return [
    ...servers.map((unit) => ({ ...unit, blockedBy: () => mixed })),
    ...clusters.map((cluster, index) => ({ ...unitOf(cluster, index), blockedBy: () => mixed ?? missingKey(cluster) })),
  ];
}

function missingKey({ isTinkerbell, groups }: Cluster): string | undefined {
  const machine = isTinkerbell && groups.find((group) => group.machine && !firstKey(group.machine.spec))?.machine;
  return machine
    ? `Machine config ${machine.name} has no user with an SSH key, and fleetwright makes up none. Add one.`
    : undefined;
}
