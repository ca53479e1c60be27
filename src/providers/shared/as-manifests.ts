// Wraps plain objects as manifests, so that the code which reads machines from git can read live objects too.

import { memoized } from "../../lib/collections.ts";
import { idOf, type KubeObject, kindOf } from "../../lib/kube/object.ts";
import type { Manifest, Manifests } from "../../model/document.ts";
import { startOf } from "../../model/finding.ts";
import type { FindObject } from "../../model/provider.ts";

/** No schema has checked the object. `Traits.machineGroups` catches the error if it has other types than expected. */
export const asManifest = memoized(
  (object: KubeObject): Manifest => ({
    id: idOf(object),
    kind: kindOf(object),
    object,
    file: "",
    document: { file: "", value: object, sensitive: true, locate: () => startOf("") },
    wellTyped: true,
    scoped: true,
  }),
);

/** Objects can be looked up by id, and not listed. */
export function asManifests(find: FindObject): Manifests {
  return {
    all: [],
    byId: () => new Map(),
    allOfKind: () => [],
    ofKind: () => [],
    get(id) {
      const object = find(id);
      return object && asManifest(object);
    },
  };
}
