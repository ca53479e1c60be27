// Does to an object what Cluster API's defaulting webhooks do, as they run before the server checks the schema.

import { isObject, type Json, mapChildren, sameJson, stringAt, valueAt } from "../../lib/json.ts";
import { findFields, parsePointer, withField } from "../../lib/json-pointer.ts";
import { CLUSTER_LABEL } from "./kinds.ts";

/** By pointer. Only the defaults that decide whether the schema is met are here. */
type Defaults = Readonly<Record<string, Json>>;

const SELECTOR: Defaults = { "/spec/selector": {} };
/** The conversion from v1beta1 adds this, and the schema then misses its fields. */
const MACHINE: Defaults = { "/spec/template/spec": {} };
const POOL: Defaults = { ...SELECTOR, "/spec/template/metadata/labels": { [CLUSTER_LABEL]: "" } };

const V1BETA2: Readonly<Record<string, Defaults>> = {
  MachineDeployment: { ...POOL, "/spec/rollout/strategy/type": "RollingUpdate" },
  MachineSet: SELECTOR,
  MachinePool: { "/spec/template/spec/deletion/nodeDeletionTimeoutSeconds": 10 },
  MachineHealthCheck: { "/spec/checks/nodeStartupTimeoutSeconds": 600 },
  KubeadmControlPlane: { "/spec/rollout/strategy/rollingUpdate/maxSurge": 1 },
  ClusterResourceSet: { "/spec/strategy": "ApplyOnce" },
};
const V1BETA1: Readonly<Record<string, Defaults>> = {
  MachineDeployment: { ...SELECTOR, ...MACHINE },
  MachineSet: { ...SELECTOR, ...MACHINE },
  MachinePool: MACHINE,
  ClusterResourceSet: { "/spec/strategy": "ApplyOnce" },
};

/** Pointers to each variable and override of a Cluster. */
export const VARIABLES = ["/variables", "/controlPlane/variables/overrides", "/workers/*/*/variables/overrides"].map(
  (list) => `/spec/topology${list}/*`,
);

const ALWAYS_CHANGED = ["MachineDeployment", "MachineSet", "MachinePool", "Machine", "MachineHealthCheck"];
const DEFAULTED_IN_CONTROL_PLANE = ["/replicas", "/rolloutStrategy/type", "/rolloutStrategy/rollingUpdate/maxSurge"];
/** Empty values that mean something, or that come back from the conversion as they were. */
const KEPT_WHEN_EMPTY = [
  "dataSecretName",
  "labels",
  "annotations",
  "matchLabels",
  "extraArgs",
  "kubeletExtraArgs",
  "extraEnvs",
  "variables",
  "key",
  "effect",
];

/** The object is not checked yet, so a field on the way may have any type. Such a mistake is left for the schema. */
function withValue(object: Json, pointer: string, value: Json): Json {
  const path = parsePointer(pointer);
  const parents = path.map((_, length) => valueAt(object, ...path.slice(0, length)));
  return parents.every((parent) => parent === undefined || isObject(parent)) ? withField(object, path, value) : object;
}

function withDefault(object: Json, pointer: string, value: Json): Json {
  const isUnset = (valueAt(object, ...parsePointer(pointer)) ?? "") === "";
  return isUnset ? withValue(object, pointer, value) : object;
}

/** If the webhook changes an object in v1beta1, that is converted there and back, and loses its empty fields. */
function mayBeChanged(kind: string, spec: Json): boolean {
  if (kind === "Cluster") return valueAt(spec, "topology") !== undefined;
  if (kind !== "KubeadmControlPlane") return ALWAYS_CHANGED.includes(kind);
  const hasAllDefaults = findFields(spec, DEFAULTED_IN_CONTROL_PLANE).length === DEFAULTED_IN_CONTROL_PLANE.length;
  return !hasAllDefaults || !stringAt(spec, "version")?.startsWith("v");
}

function withoutEmptyFields(value: Json): Json {
  return mapChildren(value, (child, key) => {
    if (typeof key === "number") return withoutEmptyFields(child);
    if (KEPT_WHEN_EMPTY.includes(key)) return child;
    const inner = withoutEmptyFields(child);
    const isEmptyRange = (key === "pods" || key === "services") && sameJson(inner, {});
    return inner === "" || sameJson(inner, []) || isEmptyRange ? undefined : inner;
  });
}

/** A variable without a value gets its class's default, as one with a null does. */
export function withVariableValues(cluster: Json): Json {
  const lacksValue = (variable: Json | undefined) => isObject(variable) && variable.value === undefined;
  return findFields(cluster, VARIABLES)
    .filter((path) => lacksValue(valueAt(cluster, ...path)))
    .reduce((filled, path) => withField(filled, [...path, "value"], null), cluster);
}

export function withWebhookDefaults(written: Json): Json {
  const spec = valueAt(written, "spec");
  if (!isObject(spec)) return written;
  const kind = stringAt(written, "kind") ?? "";
  const isOld = stringAt(written, "apiVersion")?.endsWith("/v1beta1");
  let object = isOld && mayBeChanged(kind, spec) ? withField(written, ["spec"], withoutEmptyFields(spec)) : written;
  for (const [pointer, value] of Object.entries((isOld ? V1BETA1 : V1BETA2)[kind] ?? {}))
    object = withDefault(object, pointer, value);

  if (kind === "Cluster") return withVariableValues(object);
  // A control plane has one strategy, and the webhook overwrites any other.
  if (kind === "KubeadmControlPlane")
    return withValue(object, isOld ? "/spec/rolloutStrategy/type" : "/spec/rollout/strategy/type", "RollingUpdate");
  const isRolling = stringAt(object, "spec", "rollout", "strategy", "type") === "RollingUpdate";
  return isRolling ? withDefault(object, "/spec/rollout/strategy/rollingUpdate/maxSurge", 1) : object;
}
