// Says who writes the fields of an object: we, or its controller.

import { valueAt } from "../../lib/json.ts";
import { FIELD_MANAGER, type KubeObject, type ManagerEntry } from "../../lib/kube/object.ts";

/** The server's record of what we have written to a live object, and when. Undefined if we have written nothing. */
export function ourManagerEntry({ metadata }: KubeObject): ManagerEntry | undefined {
  return metadata.managedFields?.find(({ manager }) => manager === FIELD_MANAGER);
}

/** A kind's `controlledFields`, for fields of `spec`. One that git does not write is never sent, and is left out. */
export function controlledInSpec(...fields: readonly string[]): (object: KubeObject) => string[] {
  return (object) =>
    fields.filter((field) => valueAt(object, "spec", field) !== undefined).map((field) => `/spec/${field}`);
}
