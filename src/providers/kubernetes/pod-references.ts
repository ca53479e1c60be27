// The objects that a pod needs in order to start and to be reached, as pods, workloads and their plumbing name them.

import { type Json, numberAt, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { findFields } from "../../lib/json-pointer.ts";
import { formatId, type KubeObject, kindOf } from "../../lib/kube/object.ts";
import { isTrue } from "../shared/conditions.ts";
import { podSpecPath } from "./pod-paths.ts";

function inContainers(pointer: string): string[] {
  return ["containers", "initContainers", "ephemeralContainers"].map((list) => `/${list}/*/${pointer}`);
}

/** By kind, the fields of a pod spec that name an object of it. */
const REFERENCES: Readonly<Record<string, readonly string[]>> = {
  ConfigMap: [
    "/volumes/*/configMap/name",
    "/volumes/*/projected/sources/*/configMap/name",
    ...inContainers("envFrom/*/configMapRef/name"),
    ...inContainers("env/*/valueFrom/configMapKeyRef/name"),
  ],
  Secret: [
    "/imagePullSecrets/*/name",
    "/volumes/*/secret/secretName",
    "/volumes/*/projected/sources/*/secret/name",
    "/volumes/*/*/secretRef/name",
    "/volumes/*/csi/nodePublishSecretRef/name",
    ...inContainers("envFrom/*/secretRef/name"),
    ...inContainers("env/*/valueFrom/secretKeyRef/name"),
  ],
  PersistentVolumeClaim: ["/volumes/*/persistentVolumeClaim/claimName"],
  ServiceAccount: ["/serviceAccountName"],
  "PriorityClass.scheduling.k8s.io": ["/priorityClassName"],
  "RuntimeClass.node.k8s.io": ["/runtimeClassName"],
};
const CLUSTER_SCOPED = ["PriorityClass.scheduling.k8s.io", "RuntimeClass.node.k8s.io"];

export const REFERRED_KINDS = Object.keys(REFERENCES);

export function usedByPods(workload: KubeObject): string[] {
  if (startsNoMorePods(workload)) return [];
  const spec = objectAt(workload, ...podSpecPath(kindOf(workload)));
  return Object.entries(REFERENCES).flatMap(([kind, pointers]) => {
    const namespace = CLUSTER_SCOPED.includes(kind) ? undefined : workload.metadata.namespace;
    return requiredNames(spec, pointers).map((name) => formatId({ kind, namespace, name }));
  });
}

/** A pod gets the pull secrets of its account. */
export function usedByAccount(account: KubeObject): string[] {
  return namedIn(account, "Secret", ["/imagePullSecrets/*/name"]);
}

export function usedByIngress(ingress: KubeObject): string[] {
  const backends = ["/spec/defaultBackend/service/name", "/spec/rules/*/http/paths/*/backend/service/name"];
  return [...namedIn(ingress, "Secret", ["/spec/tls/*/secretName"]), ...namedIn(ingress, "Service", backends)];
}

function namedIn(object: KubeObject, kind: string, pointers: readonly string[]): string[] {
  return requiredNames(object, pointers).map((name) => formatId({ kind, namespace: object.metadata.namespace, name }));
}

/** A reference with `optional: true` says that the object may go. */
function requiredNames(spec: Json, pointers: readonly string[]): string[] {
  return findFields(spec, pointers)
    .filter((path) => valueAt(spec, ...path.slice(0, -1), "optional") !== true)
    .map((path) => stringAt(spec, ...path) ?? "");
}

/** A Deployment that is scaled to zero still counts, because it is meant to be scaled up again. */
function startsNoMorePods(workload: KubeObject): boolean {
  switch (workload.kind) {
    case "Pod":
      return ["Succeeded", "Failed"].includes(stringAt(workload, "status", "phase") ?? "");
    case "Job":
      return isTrue(workload, "Complete") || isTrue(workload, "Failed");
    case "ReplicaSet":
      return numberAt(workload, "spec", "replicas") === 0;
    default:
      return false;
  }
}
