// Names, compares and follows Kubernetes objects. A set of objects is a Map from `Kind.group/namespace/name`.

export const CLUSTER = "Cluster.cluster.x-k8s.io";
export const CLUSTER_CLASS = "ClusterClass.cluster.x-k8s.io";
export const CONTROL_PLANE = "KubeadmControlPlane.controlplane.cluster.x-k8s.io";
export const MACHINE_DEPLOYMENT = "MachineDeployment.cluster.x-k8s.io";
export const EKSA_CLUSTER = "Cluster.anywhere.eks.amazonaws.com";
export const HARDWARE = "Hardware.tinkerbell.org";
export const BMC = "Machine.bmc.tinkerbell.org";
export const HIVE_CLUSTER = "ClusterDeployment.hive.openshift.io";
export const HIVE_POOL = "MachinePool.hive.openshift.io";
export const OPERATOR = "ClusterServiceVersion.operators.coreos.com";
export const DEPLOYMENT = "Deployment.apps";
export const BACKUP = "Backup.ops.example.com";
export const ROUTE = "Route.net.example.com";
export const CRD = "CustomResourceDefinition.apiextensions.k8s.io";

export const CLUSTER_KINDS = [CLUSTER, EKSA_CLUSTER, HIVE_CLUSTER];
export const CLAIM_LABEL = "v1alpha1.tinkerbell.org/ownerName";
export const SUSPEND_UNTIL = "fleetwright.dev/suspend-until";
export const HANDS_OFF = "kustomize.toolkit.fluxcd.io/reconcile";
export const FLUX_LABEL = "kustomize.toolkit.fluxcd.io/name";

/** The references whose field says which kind they point at. All others have a `kind`. */
const KIND_BY_FIELD = {
  classRef: "ClusterClass",
  configMapRef: "ConfigMap",
  authSecretRef: "Secret",
  installConfigSecretRef: "Secret",
};

export function idOf({ apiVersion, kind, metadata }) {
  const group = apiVersion.includes("/") ? `.${apiVersion.split("/")[0]}` : "";
  return [kind + group, metadata.namespace, metadata.name].filter(Boolean).join("/");
}

export function kindOf(id) {
  return id.slice(0, id.indexOf("/"));
}

export function nameOf(id) {
  return id.slice(id.lastIndexOf("/") + 1);
}

export function ofKind(objects, ...kinds) {
  return [...objects].filter(([id]) => kinds.includes(kindOf(id))).map(([, object]) => object);
}

export function isRunning(object) {
  return object !== undefined && !object.metadata.deletionTimestamp;
}

export function isClaimed(hardware) {
  return Boolean(hardware?.metadata.labels?.[CLAIM_LABEL]);
}

export function matchesGlob(glob, id) {
  const parts = glob.split("*").map((part) => part.replace(/[^\w/-]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`).test(id);
}

/** Whether `live` has everything that `wanted` sets. List items are matched by name, if they have one. */
export function contains(live, wanted) {
  if (wanted === undefined) return true;
  if (typeof wanted !== "object" || wanted === null) return live === wanted;
  if (!Array.isArray(wanted)) return Object.entries(wanted).every(([key, value]) => contains(live?.[key], value));
  const items = live ?? [];
  if (wanted.every((item) => item.name !== undefined)) {
    return wanted.every((item) => items.some((candidate) => contains(candidate, item)));
  }
  return items.length === wanted.length && wanted.every((item, index) => contains(items[index], item));
}

/** The ids of those `objects` that the spec of `object` points at, in its own namespace. */
export function referencesOf(object, objects) {
  const wanted = [...referencesIn(object.spec, "spec")];
  if (wanted.length === 0) return [];
  const isReferredTo = ({ kind, metadata }) =>
    metadata.namespace === object.metadata.namespace && wanted.includes(`${kind}/${metadata.name}`);
  return [...objects.values()].filter(isReferredTo).map(idOf);
}

function* referencesIn(value, field) {
  if (typeof value !== "object" || value === null) return;
  const kind = KIND_BY_FIELD[field] ?? value.kind;
  if (kind && value.name) yield `${kind}/${value.name}`;
  for (const [key, child] of Object.entries(value)) yield* referencesIn(child, key);
}

/** The fields that a JSON Pointer selects. In their `path`, a list item goes by its name, or a route's rule by its prefix. */
export function* fieldsAt(value, [step, ...rest], path = "") {
  if (typeof value !== "object" || value === null) return;
  const keys = step === "*" ? Object.keys(value) : [step].filter((key) => key in value);
  for (const key of keys) {
    const longer = `${path}/${Array.isArray(value) ? (value[key].name ?? value[key].prefix) : key}`;
    if (rest.length === 0) yield { path: longer, parent: value, key, value: value[key] };
    else yield* fieldsAt(value[key], rest, longer);
  }
}
