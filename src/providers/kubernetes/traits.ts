// What the core must know about the built-in kinds.

import { listAt } from "../../lib/json.ts";
import { CRD, type KubeObject, kindDefinedBy } from "../../lib/kube/object.ts";
import type { KindTraits } from "../../model/provider.ts";
import { POD_SPECS, REFERRED_KINDS, usedByAccount, usedByIngress, usedByPods } from "./pod-references.ts";

const RBAC = ".rbac.authorization.k8s.io";
const LONG_RUNNING = ["Deployment.apps", "StatefulSet.apps", "DaemonSet.apps"];

function grantsAccessTo(role: KubeObject, kind: string): boolean {
  const group = kind.slice(kind.indexOf(".") + 1);
  return listAt(role, "rules").some((rule) => listAt(rule, "apiGroups").includes(group));
}

const WORKLOADS = Object.keys(POD_SPECS).map((kind): [string, KindTraits] => [
  kind,
  { uses: usedByPods, mayUse: REFERRED_KINDS, mayRunController: LONG_RUNNING.includes(kind) },
]);
const ROLE: KindTraits = { mayRunController: true, isPlainData: true, showsControllerOf: grantsAccessTo };
const PLUMBING: KindTraits = { mayRunController: true, isPlainData: true };

export const KINDS: Readonly<Record<string, KindTraits>> = {
  ...Object.fromEntries(WORKLOADS),
  Secret: { secretFields: ["/data/*", "/stringData/*"], isPlainData: true },
  ConfigMap: { isPlainData: true },
  Service: PLUMBING,
  ServiceAccount: { ...PLUMBING, uses: usedByAccount, mayUse: ["Secret"] },
  "Ingress.networking.k8s.io": { uses: usedByIngress, mayUse: ["Secret", "Service"] },
  [`Role${RBAC}`]: ROLE,
  [`ClusterRole${RBAC}`]: ROLE,
  [`RoleBinding${RBAC}`]: PLUMBING,
  [`ClusterRoleBinding${RBAC}`]: PLUMBING,
  "HelmRelease.helm.toolkit.fluxcd.io": { mayRunController: true },
  [CRD]: { showsControllerOf: (crd, kind) => kindDefinedBy(crd) === kind },
};
