// Lists the requests of Kubernetes' own parts that skip admission webhooks, so that a broken webhook cannot stop them.
// Only the API server of EKS Distro reads this list.

import type { JsonObject } from "../../../lib/json.ts";
import { groupOf } from "../../../lib/kube/object.ts";

const SYSTEM = "kube-system";
const ANYONE = "*";
const API_SERVER = "system:apiserver";
const RBAC = "rbac.authorization.k8s.io/v1";

const ELECTIONS = [
  "kube-controller-manager",
  "kube-scheduler",
  "cilium-operator-resource-lock",
  "cert-manager-controller",
  "cert-manager-cainjector-leader-election",
];

/** By built-in API group: the versions for which the API server registers an APIService. */
const API_VERSIONS = {
  apps: "v1",
  autoscaling: "v1 v2 v2beta1 v2beta2",
  batch: "v1 v1beta1 v2alpha1",
  policy: "v1 v1beta1",
  "admissionregistration.k8s.io": "v1 v1beta1 v1alpha1",
  "apiextensions.k8s.io": "v1",
  "authentication.k8s.io": "v1 v1beta1 v1alpha1",
  "authorization.k8s.io": "v1",
  "certificates.k8s.io": "v1 v1beta1 v1alpha1",
  "coordination.k8s.io": "v1 v1beta1 v1alpha2",
  "discovery.k8s.io": "v1 v1beta1",
  "events.k8s.io": "v1 v1beta1",
  "flowcontrol.apiserver.k8s.io": "v1 v1beta3 v1beta2 v1beta1 v1alpha1",
  "internal.apiserver.k8s.io": "v1alpha1",
  "networking.k8s.io": "v1 v1beta1 v1alpha1",
  "node.k8s.io": "v1 v1beta1 v1alpha1",
  "rbac.authorization.k8s.io": "v1",
  "resource.k8s.io": "v1beta2 v1beta1 v1alpha3",
  "scheduling.k8s.io": "v1",
  "storage.k8s.io": "v1 v1beta1 v1alpha1",
  "storagemigration.k8s.io": "v1alpha1",
};

function rules(
  username: string,
  apiVersion: string,
  kinds: readonly string[],
  { namespace, names = ["*"] }: { namespace?: string; names?: string[] } = {},
): JsonObject[] {
  return kinds.map((kind) => ({
    apiGroup: groupOf(apiVersion),
    apiVersion: apiVersion.split("/").at(-1) ?? "",
    kind,
    ...(namespace ? { scope: "Namespaced", namespace } : { scope: "Cluster" }),
    name: names,
    username,
  }));
}

export function admissionExclusions(): JsonObject[] {
  const apiServices = Object.entries(API_VERSIONS).flatMap(([group, versions]) =>
    versions.split(" ").map((version) => `${version}.${group}`),
  );
  return [
    ...rules("system:kube-controller-manager", "v1", ["TokenRequest", "ServiceAccount"], { namespace: SYSTEM }),
    ...rules(ANYONE, "coordination.k8s.io/v1", ["Lease"], { namespace: SYSTEM, names: ELECTIONS }),
    ...rules(ANYONE, "coordination.k8s.io/v1", ["Lease"], { namespace: "kube-node-lease" }),
    ...rules(API_SERVER, "flowcontrol.apiserver.k8s.io/*", ["FlowSchema", "PriorityLevelConfiguration"]),
    ...rules(API_SERVER, RBAC, ["ClusterRole", "ClusterRoleBinding"]),
    ...[SYSTEM, "kube-public"].flatMap((namespace) => rules(API_SERVER, RBAC, ["Role", "RoleBinding"], { namespace })),
    ...rules(API_SERVER, "apiregistration.k8s.io/v1", ["APIService"], { names: apiServices }),
    ...["daemon-set-controller", "replicaset-controller"].flatMap((account) =>
      rules(`system:serviceaccount:${SYSTEM}:${account}`, "v1", ["Pod"], { namespace: SYSTEM }),
    ),
    ...rules(ANYONE, "apps/v1", ["DaemonSet"], { namespace: SYSTEM, names: ["cilium", "kube-proxy"] }),
    ...rules(ANYONE, "apps/v1", ["Deployment"], { namespace: SYSTEM, names: ["cilium-operator", "coredns"] }),
  ];
}
