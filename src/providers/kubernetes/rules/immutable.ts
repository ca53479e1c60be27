// Finds the edits of built-in kinds that only a new object can take.

import { formatPath, isObject, type Json, listAt, objectAt, type Path, valueAt } from "../../../lib/json.ts";
import { parsePointer } from "../../../lib/json-pointer.ts";
import { CRD, type KubeObject } from "../../../lib/kube/object.ts";
import { withEarlierSpelling } from "../../../lib/kube/quantity.ts";
import { isHook, isMarkedToForce } from "../../../model/marks.ts";
import type { Rule } from "../../../model/provider.ts";
import { hasHiddenValues, is, isSet } from "../checks/check.ts";
import { quantityOf } from "../checks/values.ts";
import { sourceOf } from "../checks/volumes.ts";
import { QUANTITY_FIELDS } from "../quantities.ts";

type Pointers = (now: KubeObject, before: KubeObject) => readonly string[];

const under = (parent: string, names: string) => names.split(" ").map((name) => `${parent}/${name}`);
const always =
  (parent: string, names: string): Pointers =>
  () =>
    under(parent, names);
const sealedData: Pointers = (_, before) => (before.immutable === true ? under("", "immutable data binaryData") : []);

const scopesOf = (quota: KubeObject) => [...new Set(listAt(quota, "spec", "scopes"))].sort().join();

function ofJob(now: KubeObject, before: KubeObject): string[] {
  // Such a Job is usually gone by the time of its next change, and is then created anew.
  if (valueAt(before, "spec", "ttlSecondsAfterFinished") !== undefined) return [];
  const fixed = under("/spec", "completionMode podFailurePolicy backoffLimitPerIndex managedBy successPolicy");
  if (!is("spec.suspend", true)(before)) fixed.push("/spec/template");
  const growsInTandem = valueAt(now, "spec", "completions") === valueAt(now, "spec", "parallelism");
  if (!is("spec.completionMode", "Indexed")(now) || !growsInTandem) fixed.push("/spec/completions");
  return fixed;
}

function ofService(now: KubeObject, before: KubeObject): string[] {
  if ([now, before].some(is("spec.type", "ExternalName"))) return [];
  const staysBalancer = [now, before].every(is("spec.type", "LoadBalancer"));
  return under("/spec", staysBalancer ? "clusterIP loadBalancerClass healthCheckNodePort" : "clusterIP");
}

const IMMUTABLE: Readonly<Record<string, Pointers>> = {
  Service: ofService,
  "Job.batch": ofJob,
  "StatefulSet.apps": always("/spec", "serviceName podManagementPolicy volumeClaimTemplates"),
  ConfigMap: sealedData,
  Secret: (now, before) => ["/type", ...sealedData(now, before)],
  PersistentVolumeClaim: always(
    "/spec",
    "accessModes selector storageClassName volumeMode volumeName dataSource dataSourceRef",
  ),
  PersistentVolume: (now, before) => [
    ...under("/spec", ["volumeMode", ...sourceOf(now.spec), ...sourceOf(before.spec)].join(" ")),
    ...(valueAt(before, "spec", "nodeAffinity") ? ["/spec/nodeAffinity"] : []),
  ],
  ResourceQuota: (now, before) => (scopesOf(now) === scopesOf(before) ? [] : ["/spec/scopes"]),
  [CRD]: always("/spec", "scope names/kind"),
  "RoleBinding.rbac.authorization.k8s.io": always("/roleRef", "kind name"),
  "ClusterRoleBinding.rbac.authorization.k8s.io": always("/roleRef", "kind name"),
  "StorageClass.storage.k8s.io": always("", "provisioner parameters reclaimPolicy volumeBindingMode"),
  "VolumeAttributesClass.storage.k8s.io": always("", "driverName parameters"),
  "CSIDriver.storage.k8s.io": always("/spec", "attachRequired volumeLifecycleModes"),
  "PriorityClass.scheduling.k8s.io": always("", "value preemptionPolicy"),
  "IngressClass.networking.k8s.io": always("/spec", "controller"),
  "RuntimeClass.node.k8s.io": always("", "handler"),
  "EndpointSlice.discovery.k8s.io": always("", "addressType"),
};

/** By field name, what the server puts in place of nothing. */
const DEFAULTS = new Map<string | number | undefined, Json>(
  Object.entries({
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    type: "Opaque",
    protocol: "TCP",
    scheme: "HTTP",
    path: "/",
    volumeMode: "Filesystem",
    podManagementPolicy: "OrderedReady",
    completionMode: "NonIndexed",
    reclaimPolicy: "Delete",
    volumeBindingMode: "Immediate",
    preemptionPolicy: "PreemptLowerPriority",
    attachRequired: true,
    dnsPolicy: "ClusterFirst",
    schedulerName: "default-scheduler",
    terminationGracePeriodSeconds: 30,
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
    defaultMode: 0o644,
    completions: 1,
    timeoutSeconds: 1,
    periodSeconds: 10,
    successThreshold: 1,
    failureThreshold: 3,
    expirationSeconds: 3600,
  }),
);
/** The server or a controller chooses these if git does not. Writing one out may only repeat that choice. */
const CHOSEN = [
  "clusterIP",
  "healthCheckNodePort",
  "volumeName",
  "imagePullPolicy",
  "dataSource",
  "dataSourceRef",
  "status",
  "serviceAccount",
  "serviceAccountName",
  "volumeLifecycleModes",
];

function isBlank(value: Json | undefined): boolean {
  return isObject(value) ? Object.values(value).every(isBlank) : !isSet(value) || !value;
}

/** Whether the server would take a field that only one side has for the same as its absence. */
function isImplied(name: Path[number] | undefined, written: Json | undefined): boolean {
  return CHOSEN.includes(String(name)) || written === DEFAULTS.get(name) || isBlank(written);
}

/** Returns the first place at which the server would surely see a difference. */
function firstDifference(now: Json | undefined, before: Json | undefined, path: Path): Path | undefined {
  // No server chooses to make a Service headless.
  if (now === "None" && before !== "None") return path;
  // A claim gets the default class, and cannot lose one. A StatefulSet's template for claims gets none.
  if (path.at(-1) === "storageClassName") {
    const mayNameDefault = before === undefined && path.length === 2;
    return now === before || mayNameDefault ? undefined : path;
  }
  const isOneSided = !isSet(now) || !isSet(before);
  if (isOneSided && isImplied(path.at(-1), isSet(now) ? now : before)) return undefined;
  const steps = stepsIn(now, before);
  if (!steps) return now === before ? undefined : path;
  return steps.map((step) => firstDifference(valueAt(now, step), valueAt(before, step), [...path, step])).find(Boolean);
}

/** The keys of two maps, or the indexes of two lists of one length. */
function stepsIn(now: Json | undefined, before: Json | undefined): Path | undefined {
  if (isObject(now) || isObject(before)) return Object.keys({ ...objectAt(now), ...objectAt(before) });
  return Array.isArray(now) && now.length === listAt(before).length ? [...now.keys()] : undefined;
}

export const immutableRules: Rule[] = [
  {
    id: "kubernetes/immutable",
    refused: "unless-recreated",
    severity: "error",
    reason: "The API server refuses to change this field of an object that exists.",
    fix: "Keep the value, or give the object a new name. To delete it and create it anew, add the approval `recreate`, with its UID as `was`.",
    kinds: Object.keys(IMMUTABLE),
    *edit(manifest, before) {
      const { kind, document, origin } = manifest;
      if (isHook(manifest.object) || hasHiddenValues(document) || hasHiddenValues(before.document)) return;
      // While Flux or Argo CD still applies the repository, it gets round the refusal where it is told to.
      const severity = origin?.entryPoint.forces || isMarkedToForce(manifest.object) ? "warning" : "error";
      const now = withEarlierSpelling(manifest.object, before.object, QUANTITY_FIELDS[kind] ?? []);
      for (const pointer of new Set(IMMUTABLE[kind]?.(now, before.object))) {
        const field = parsePointer(pointer);
        const path = firstDifference(valueAt(now, ...field), valueAt(before.object, ...field), field);
        if (path)
          yield {
            at: document.locate(path),
            severity,
            message: `${formatPath(field)} cannot be changed in an existing ${now.kind}`,
          };
      }
    },
  },
  {
    id: "kubernetes/claim-shrinks",
    refused: "always",
    severity: "error",
    reason: "A volume can grow, but never shrink.",
    fix: "Keep the size, or move the data to a new claim.",
    kinds: ["PersistentVolumeClaim"],
    *edit({ object, document }, before) {
      const path = ["spec", "resources", "requests", "storage"];
      const [size, earlier] = [object, before.object].map((claim) => valueAt(claim, ...path));
      if (quantityOf(size) < quantityOf(earlier)) {
        yield { at: document.locate(path), message: `the claim shrinks from ${earlier} to ${size}`, to: String(size) };
      }
    },
  },
];
