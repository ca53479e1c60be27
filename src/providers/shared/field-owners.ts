// Names the fields of an object that its controller writes too.

import { valueAt } from "../../lib/json.ts";
import type { KubeObject } from "../../lib/kube/object.ts";

/** A kind's `controlledFields`, for fields of `spec`. One that git does not write is never sent, and is left out. */
export function controlledInSpec(...fields: readonly string[]): (object: KubeObject) => string[] {
  return (object) =>
    fields.filter((field) => valueAt(object, "spec", field) !== undefined).map((field) => `/spec/${field}`);
}
