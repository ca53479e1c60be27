// Finds the null fields that a server has refused in a server-side apply, and that a plain apply would have dropped.

import { ApiError, INVALID } from "../../lib/errors.ts";
import { isObject, type Json, mapChildren } from "../../lib/json.ts";
import type { KubeObject } from "../../lib/kube/object.ts";

/**
 * Returns the object without those fields, or undefined if the error names none.
 * Only the server can tell which they are, if the kind's CRD is neither in git nor pulled.
 */
export function withoutRefusedNulls(object: KubeObject, error: unknown): KubeObject | undefined {
  // A webhook or a policy that refuses a null means it.
  if (!(error instanceof ApiError) || error.status !== INVALID || error.isAdmission) return undefined;
  const refused = new Set(error.fields);

  /** `field` is written as the server writes it, such as `spec.ports[0].name`. It does not quote a key with dots. */
  function drop(value: Json, field: string): Json {
    return mapChildren(value, (child, key) => {
      if (typeof key === "number") return drop(child, `${field}[${key}]`);
      const childField = field === "" ? key : `${field}.${key}`;
      return (child === null || isEmptiedLabels(key, child)) && refused.has(childField)
        ? undefined
        : drop(child, childField);
    });
  }

  const cleaned = drop(object, "") as KubeObject;
  return cleaned === object ? undefined : cleaned;
}

/** When an apply takes the last key out of a map, the server makes a null of it. For these, none means the same. */
function isEmptiedLabels(key: string, value: Json): boolean {
  return ["labels", "annotations"].includes(key) && isObject(value) && Object.keys(value).length === 0;
}
