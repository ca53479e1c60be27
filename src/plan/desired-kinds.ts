// Sums up the desired objects of a target by kind, once for each commit.

import { memoized } from "../lib/collections.ts";
import { kindOfId } from "../lib/kube/object.ts";
import type { Unit } from "../model/unit.ts";

export interface KindUse {
  apiVersions: readonly string[];
  /** Set if all objects of the kind are in this one namespace. */
  namespace: string | undefined;
}

export const desiredKinds = memoized((units: readonly Unit[]): ReadonlyMap<string, KindUse> => {
  const kinds = new Map<string, KindUse>();
  for (const { members } of units) {
    for (const { id, object } of members) addUse(kinds, kindOfId(id), object.apiVersion, object.metadata.namespace);
  }
  return kinds;
});

/** It replaces a KindUse and never edits one, so a copy of the map leaves the original as it is. */
export function addUse(
  kinds: Map<string, KindUse>,
  kind: string,
  apiVersion: string,
  namespace: string | undefined,
): void {
  const known = kinds.get(kind) ?? { apiVersions: [], namespace };
  const hasVersion = known.apiVersions.includes(apiVersion);
  const fitsNamespace = known.namespace === undefined || known.namespace === namespace;
  if (hasVersion && fitsNamespace) return;
  kinds.set(kind, {
    apiVersions: hasVersion ? known.apiVersions : [...known.apiVersions, apiVersion],
    namespace: fitsNamespace ? known.namespace : undefined,
  });
}
