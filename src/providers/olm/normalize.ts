// Gives an object the same value before and after OLM has written it back. OLM passes it through its Go types, which
// adds empty values, drops zero ones and respells others.

import { type Json, mapChildren, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { findFields, withField } from "../../lib/json-pointer.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { parseQuantity } from "../../lib/kube/quantity.ts";
import { isEmptyCollection } from "../shared/values.ts";
import { parseOperatorVersion } from "./operators.ts";

/** Fields whose `false` or `0` means the same as their absence. For others, such as `replicas`, it does not. */
const ZERO_IS_ABSENT = new Set([
  ...["hostNetwork", "hostPID", "hostIPC", "hostPort", "containerPort", "readOnly", "stdin", "stdinOnce", "tty"],
  ...["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"],
  ...["paused", "minReadySeconds", "enabled", "priority", "staticProvidedAPIs", "divisor"],
]);
const FREE_MAPS = new Set(["labels", "label", "annotations", "matchLabels", "nodeSelector"]);
const QUANTITIES = new Set(["limits", "requests", "sizeLimit", "divisor", "memoryTarget"]);

export function normalize(object: KubeObject): Json {
  const version = parseOperatorVersion(stringAt(object, "spec", "version"))?.raw;
  return {
    ...object,
    spec: essence(withField(objectAt(object, "spec"), ["version"], version === "0.0.0" ? undefined : version), false),
  };
}

function essence(value: Json, isQuantity: boolean): Json {
  if (isQuantity && typeof value === "string") return parseQuantity(value) ?? value;
  return mapChildren(value, (child, key) => {
    if (typeof key === "number") return essence(child, false);
    const inner = FREE_MAPS.has(key) ? child : essence(child, isQuantity || QUANTITIES.has(key));
    const isEmpty = inner === "" || inner === null || isEmptyCollection(inner);
    return isEmpty || (!inner && ZERO_IS_ABSENT.has(key)) ? undefined : inner;
  });
}

/** OLM's CRD lets a pod template's `metadata` have any field, and OLM reads two. A null value there is "". */
export function withoutUnread(csv: Json): Json {
  const templates = ["template", "template/spec/volumes/*/ephemeral/volumeClaimTemplate"].map(
    (template) => `/spec/install/spec/deployments/*/spec/${template}/metadata`,
  );
  return findFields(csv, templates).reduce((result, path) => {
    const read = mapChildren(valueAt(csv, ...path) ?? null, (map, key) =>
      map !== null && (key === "labels" || key === "annotations") ? mapChildren(map, (text) => text ?? "") : undefined,
    );
    return withField(result, path, read);
  }, csv);
}
