// What the core must know about the built-in kinds.

import { listAt, numberAt, stringAt } from "../../lib/json.ts";
import { CRD, type KubeObject, kindDefinedBy } from "../../lib/kube/object.ts";
import type { KindTraits } from "../../model/provider.ts";
import { isTrue } from "../shared/conditions.ts";
import { aggregatedRules, emptyTlsKeys, injectedBundles, injectedTrust } from "./placeholders.ts";
import { podSpecPointer } from "./pod-paths.ts";
import { REFERRED_KINDS, usedByAccount, usedByIngress, usedByPods } from "./pod-references.ts";
import { QUANTITY_FIELDS } from "./quantities.ts";

const RBAC = ".rbac.authorization.k8s.io";
const ADMISSION = ".admissionregistration.k8s.io";
const LONG_RUNNING = ["Deployment.apps", "StatefulSet.apps", "DaemonSet.apps"];
const RUNNING_PODS = [...LONG_RUNNING, "CronJob.batch", "Job.batch", "ReplicaSet.apps", "Pod"];

function grantsAccessTo(role: KubeObject, kind: string): boolean {
  const group = kind.slice(kind.indexOf(".") + 1);
  return listAt(role, "rules").some((rule) => listAt(rule, "apiGroups").includes(group));
}

function workload(kind: string): KindTraits {
  const podSpec = podSpecPointer(kind);
  return {
    uses: usedByPods,
    mayUse: REFERRED_KINDS,
    mayRunController: LONG_RUNNING.includes(kind),
    aliases: { [`${podSpec}/serviceAccountName`]: `${podSpec}/serviceAccount` },
    ...(kind === "Job.batch" && { oneOff: JOB }),
  };
}

const JOB: NonNullable<KindTraits["oneOff"]> = {
  outcome(job) {
    if (isTrue(job, "Complete")) return "complete";
    return isTrue(job, "Failed") ? "failed" : undefined;
  },
  deletesItself: (job) => numberAt(job, "spec", "ttlSecondsAfterFinished") !== undefined,
};

/** The server fills an unset address with the old one, even if that is `None`. */
function staysHeadless(desired: KubeObject, live: KubeObject): string | undefined {
  const asksForAddress = !stringAt(desired, "spec", "clusterIP") && listAt(desired, "spec", "clusterIPs").length === 0;
  const isHeadless = stringAt(live, "spec", "clusterIP") === "None";
  return asksForAddress && isHeadless ? "It is headless, and git no longer says clusterIP: None." : undefined;
}

/** Without `policyTypes`, a policy restricts egress if it had egress rules when it was created. */
function stalePolicyTypes(previous: KubeObject, desired: KubeObject): string[] {
  const hasEgress = (policy: KubeObject) => listAt(policy, "spec", "egress").length > 0;
  return hasEgress(previous) === hasEgress(desired) ? [] : ["/spec/policyTypes"];
}

const WORKLOADS = RUNNING_PODS.map((kind) => [kind, workload(kind)]);
const WEBHOOKS: KindTraits = {
  isAdmission: true,
  controlledFields: injectedBundles("/webhooks/*/clientConfig/caBundle"),
};
const ROLE: KindTraits = { mayRunController: true, isPlainData: true, showsControllerOf: grantsAccessTo };
const PLUMBING: KindTraits = { mayRunController: true, isPlainData: true };

const TRAITS: Readonly<Record<string, KindTraits>> = {
  ...Object.fromEntries(WORKLOADS),
  Secret: {
    secretFields: ["/data/*", "/stringData/*"],
    isPlainData: true,
    isBulky: true,
    aliases: { "/stringData": "/data" },
    controlledFields: emptyTlsKeys,
  },
  ConfigMap: { isPlainData: true, isBulky: true, controlledFields: injectedTrust },
  Service: {
    ...PLUMBING,
    allocatedFields: ["/spec/ports/*/nodePort", "/spec/healthCheckNodePort", "/spec/clusterIP", "/spec/clusterIPs/*"],
    unappliable: staysHeadless,
  },
  ServiceAccount: { ...PLUMBING, uses: usedByAccount, mayUse: ["Secret"] },
  "NetworkPolicy.networking.k8s.io": { staleDefaults: stalePolicyTypes },
  "Ingress.networking.k8s.io": { uses: usedByIngress, mayUse: ["Secret", "Service"] },
  [`Role${RBAC}`]: ROLE,
  [`ClusterRole${RBAC}`]: { ...ROLE, controlledFields: aggregatedRules },
  [`RoleBinding${RBAC}`]: PLUMBING,
  [`ClusterRoleBinding${RBAC}`]: PLUMBING,
  "HelmRelease.helm.toolkit.fluxcd.io": { mayRunController: true },
  [CRD]: {
    showsControllerOf: (crd, kind) => kindDefinedBy(crd) === kind,
    controlledFields: injectedBundles("/spec/conversion/webhook/clientConfig/caBundle"),
  },
  "APIService.apiregistration.k8s.io": { controlledFields: injectedBundles("/spec/caBundle") },
  [`MutatingWebhookConfiguration${ADMISSION}`]: WEBHOOKS,
  [`ValidatingWebhookConfiguration${ADMISSION}`]: WEBHOOKS,
  [`ValidatingAdmissionPolicy${ADMISSION}`]: { isAdmission: true },
  [`ValidatingAdmissionPolicyBinding${ADMISSION}`]: { isAdmission: true },
};

export const KINDS: Readonly<Record<string, KindTraits>> = {
  ...TRAITS,
  ...Object.fromEntries(
    Object.entries(QUANTITY_FIELDS).map(([kind, quantityFields]) => [kind, { ...TRAITS[kind], quantityFields }]),
  ),
};
