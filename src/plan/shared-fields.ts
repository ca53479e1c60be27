// Finds the fields that git has dropped, and that would stay live only because kubectl once set them too.

import { type Json, type JsonObject, objectAt, type Path, valueAt } from "../lib/json.ts";
import { withoutPaths } from "../lib/json-pointer.ts";
import { owns, stepInto } from "../lib/kube/managed-fields.ts";
import type { KubeObject } from "../lib/kube/object.ts";
import { ourFields } from "./diff.ts";

/** The API server names the fields of an object that is older than field management `before-first-apply`. */
const KUBECTL_MANAGER = /^(?:kubectl(?:-.*)?|before-first-apply)$/;

export interface SharedFields {
  /** The dry run's result without those fields. */
  predicted: KubeObject;
  /** The managers that must give the fields up before the apply, and the fields in the notation of `managedFields`. */
  reclaims: { managers: readonly string[]; fields: JsonObject };
}

/** Fields that only kubectl set, and that git never had, are someone's own and stay. */
export function withoutSharedFields(live: KubeObject, predicted: KubeObject): SharedFields | undefined {
  const entries = predicted.metadata.managedFields ?? [];
  const kubectl = entries.filter(({ manager = "", subresource }) => !subresource && KUBECTL_MANAGER.test(manager));
  if (kubectl.length === 0) return undefined;
  const others = entries.filter((entry) => !kubectl.includes(entry));
  const paths: Path[] = [];

  function isOnlyKubectls(path: Path): boolean {
    const isOwnedBy = ({ fieldsV1 }: (typeof entries)[number]) => owns(fieldsV1, predicted, path.map(String));
    return kubectl.some(isOwnedBy) && !others.some(isOwnedBy);
  }

  /** `before` and `after` are what we own at `path`, before and after the apply. */
  function dropped(before: JsonObject, after: Json | undefined, path: Path): JsonObject {
    const fields: JsonObject = {};
    for (const key of Object.keys(before).filter((each) => each !== ".")) {
      const childPath = [...path, stepInto(valueAt(predicted, ...path), key)];
      if (valueAt(predicted, ...childPath) === undefined) continue;
      // A list item goes whole, with the defaults that the server put in it. A map keeps other people's keys.
      const goesWhole = !key.startsWith("f:") || Object.keys(objectAt(before, key)).length === 0;
      if (goesWhole && valueAt(after, key) === undefined && isOnlyKubectls(childPath)) {
        paths.push(childPath);
        fields[key] = {};
        continue;
      }
      const below = dropped(objectAt(before, key), valueAt(after, key), childPath);
      if (Object.keys(below).length > 0) fields[key] = below;
    }
    return fields;
  }

  const fields = dropped(objectAt(ourFields(live)), ourFields(predicted), []);
  if (paths.length === 0) return undefined;
  return {
    predicted: withoutPaths(predicted, paths),
    reclaims: { managers: kubectl.map(({ manager = "" }) => manager), fields },
  };
}
