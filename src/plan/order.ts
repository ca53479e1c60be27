// The order in which writes run.

import { groupBy, remember } from "../lib/collections.ts";
import { CRD, type KubeObject, kindOfId, NAMESPACE } from "../lib/kube/object.ts";
import { isApply, type Write } from "../model/step.ts";
import type { Traits } from "../model/traits.ts";

// These three stand for every kind that WAVES does not name.
const ORDINARY = "(ordinary)";
const CLUSTERS = "(isCluster)";
const LATE = "(comesLate)";

const RBAC = ".rbac.authorization.k8s.io";

/** Objects are applied in this order, and deleted in the reverse order. */
const WAVES: readonly (readonly string[])[] = [
  [CRD, NAMESPACE],
  ["ResourceQuota", "LimitRange", "ServiceAccount", "Secret", "ConfigMap", `Role${RBAC}`, `ClusterRole${RBAC}`],
  ["PriorityClass.scheduling.k8s.io", "StorageClass.storage.k8s.io", "RuntimeClass.node.k8s.io", "PersistentVolume"],
  [
    `RoleBinding${RBAC}`,
    `ClusterRoleBinding${RBAC}`,
    "PersistentVolumeClaim",
    "Service",
    "NetworkPolicy.networking.k8s.io",
  ],
  [ORDINARY],
  [CLUSTERS],
  [LATE],
  // These come last, because they refuse other writes until the pods behind them run.
  [
    "APIService.apiregistration.k8s.io",
    "MutatingWebhookConfiguration.admissionregistration.k8s.io",
    "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
  ],
];

const WAVE_OF_KIND = new Map(WAVES.flatMap((kinds, wave) => kinds.map((kind) => [kind, wave])));

/** A chain of objects that need each other is followed this far, which keeps each object within its wave. */
const LONGEST_CHAIN = 100;

function waveOf(id: string, traits: Traits): number {
  const kind = kindOfId(id);
  return WAVE_OF_KIND.get(kind) ?? WAVE_OF_KIND.get(placeholderFor(kind, traits)) ?? 0;
}

function placeholderFor(kind: string, traits: Traits): string {
  const { isCluster, comesLate } = traits.of(kind);
  if (isCluster) return CLUSTERS;
  return comesLate ? LATE : ORDINARY;
}

/** Splits writes into batches that may each run at once. An object comes after what it needs. Deletions come last. */
export function inWaves(writes: readonly Write[], traits: Traits): Write[][] {
  const applied = new Map<string, KubeObject>(writes.filter(isApply).map(({ id, object }) => [id, object]));
  const depths = new Map<string, number>();

  /** 0 for an object that needs no other applied object, and -1 for one that is not applied. */
  function depthOf(id: string, neededBy: readonly string[]): number {
    const object = applied.get(id);
    const isCycle = neededBy.includes(id);
    if (!object || isCycle || neededBy.length >= LONGEST_CHAIN - 1) return -1;
    return remember(depths, id, () => {
      const needed = traits.needs(object).map((need) => depthOf(need, [...neededBy, id]));
      return 1 + Math.max(-1, ...needed);
    });
  }

  function rankOf({ action, id }: Write): number {
    const wave = waveOf(id, traits);
    if (action === "delete") return (2 * WAVES.length - wave) * LONGEST_CHAIN;
    return wave * LONGEST_CHAIN + depthOf(id, []);
  }

  return [...groupBy(writes, rankOf)].sort(([a], [b]) => a - b).map(([, batch]) => batch);
}
