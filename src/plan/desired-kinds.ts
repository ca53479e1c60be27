// Sums up the desired objects of a target by kind, once for each commit.

import { memoized } from "../lib/collections.ts";
import { layersOf } from "../lib/edited-map.ts";
import { kindOfId } from "../lib/kube/object.ts";
import type { Member } from "../model/unit.ts";

export interface KindUse {
  apiVersions: readonly string[];
  /** Set if all objects of the kind are in this one namespace. */
  namespace: string | undefined;
}

type Desired = ReadonlyMap<string, Member>;

export const desiredKinds: (desired: Desired) => ReadonlyMap<string, KindUse> = memoized((desired: Desired) => {
  const { base, edits } = layersOf(desired);
  // A removed or converted object may have been the last of its kind or API version, so then all are counted anew.
  const onlyAdds = [...edits].every(([id, member]) => {
    const old = base.get(id);
    return !old || old.object.apiVersion === member?.object.apiVersion;
  });
  const buildsOnBase = base !== desired && onlyAdds;
  const kinds = new Map(buildsOnBase ? desiredKinds(base) : []);
  for (const member of buildsOnBase ? edits.values() : desired.values()) {
    if (member) addUse(kinds, kindOfId(member.id), member.object.apiVersion, member.object.metadata.namespace);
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
