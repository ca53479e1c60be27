import { groupBy, remember } from "../lib/collections.ts";
import { CRD, type KubeObject, kindOfId, NAMESPACE } from "../lib/kube/object.ts";
import type { Write } from "../model/step.ts";
import type { Traits } from "../model/traits.ts";

const ORDINARY = "*";
const CLUSTERS = "**";
const LATE = "***";
const RBAC = ".rbac.authorization.k8s.io";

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
  // Until what serves them runs, these would refuse other writes.
  [
    "APIService.apiregistration.k8s.io",
    "MutatingWebhookConfiguration.admissionregistration.k8s.io",
    "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
  ],
];

const WAVE_OF = new Map(WAVES.flatMap((kinds, stage) => kinds.map((kind) => [kind, stage])));
const DEEPEST = 100;

function waveOf(id: string, traits: Traits): number {
  const kind = kindOfId(id);
  const { isCluster, comesLate } = traits.of(kind);
  return WAVE_OF.get(kind) ?? WAVE_OF.get((isCluster && CLUSTERS) || (comesLate && LATE) || ORDINARY) ?? 0;
}

/** Waves of writes that may run at once: each object after what it needs, and deletions last, in reverse. */
export function inWaves(writes: readonly Write[], traits: Traits): Write[][] {
  const objects = new Map<string, KubeObject>(
    writes.flatMap((write) => ("object" in write ? [[write.id, write.object]] : [])),
  );
  const depths = new Map<string, number>();

  function depthOf(id: string, above: readonly string[]): number {
    const object = objects.get(id);
    if (!object || above.includes(id) || above.length >= DEEPEST - 1) return -1;
    return remember(
      depths,
      id,
      () => 1 + Math.max(-1, ...traits.needs(object).map((need) => depthOf(need, [...above, id]))),
    );
  }

  const rank = ({ action, id }: Write) =>
    action === "delete"
      ? (2 * WAVES.length - waveOf(id, traits)) * DEEPEST
      : waveOf(id, traits) * DEEPEST + depthOf(id, []);
  return [...groupBy(writes, rank)].sort(([a], [b]) => a - b).map(([, wave]) => wave);
}
