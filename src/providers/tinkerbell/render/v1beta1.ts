// Respells rendered objects for a Cluster API that has no v1beta2 yet.

import { isObject, type Json, mapChildren, objectAt, stringAt, valueAt } from "../../../lib/json.ts";
import { withField } from "../../../lib/json-pointer.ts";
import type { KubeObject } from "../../../lib/kube/object.ts";

/** It knows only the fields that rendering writes. */
export function inV1beta1(object: KubeObject): KubeObject {
  if (!object.apiVersion.endsWith("/v1beta2")) return object;
  const { rollout, ...spec } = respell(object.spec ?? {}) as Record<string, Json>;
  const strategy = valueAt(rollout, "strategy");
  const flat = object.kind === "KubeadmControlPlane" ? flatMachineTemplate(spec) : spec;
  return {
    ...object,
    apiVersion: object.apiVersion.replace("v1beta2", "v1beta1"),
    spec: withField(flat, [object.kind === "MachineDeployment" ? "strategy" : "rolloutStrategy"], strategy),
  };
}

function flatMachineTemplate(spec: Record<string, Json>): Json {
  const { spec: inner, ...template } = objectAt(spec, "machineTemplate");
  return { ...spec, machineTemplate: { ...template, ...objectAt(inner) } };
}

function respell(value: Json, key?: string | number): Json {
  if (Array.isArray(value) && /^(?:kubeletE|e)xtraArgs$/.test(String(key))) {
    return Object.fromEntries(value.map((argument) => [stringAt(argument, "name"), stringAt(argument, "value")]));
  }
  const inner = mapChildren(value, respell);
  if (!isObject(inner)) return inner;
  const { apiGroup, deletion, ...rest } = inner;
  if (apiGroup) return { apiVersion: `${apiGroup}/v1beta1`, ...rest };
  return deletion ? { ...rest, nodeDeletionTimeout: `${valueAt(deletion, "nodeDeletionTimeoutSeconds")}s` } : inner;
}
