// Settles whether an object is namespaced, where only its cluster can tell.

import { idOf } from "../lib/kube/object.ts";
import type { ServedKinds } from "../model/backend.ts";
import { indexManifests, inheritedNamespace, type Manifests } from "../model/document.ts";
import { withNamespace } from "./check-document.ts";

/**
 * Sets or removes the namespace of each object whose scope was unknown, by what the live target says about its kind.
 * If no object changes, it returns the same Manifests.
 */
export function withLiveScopes(manifests: Manifests, served: ServedKinds, fallback: string): Manifests {
  if (manifests.all.every(({ scoped }) => scoped)) return manifests;
  const rescoped = manifests.all.map((manifest) => {
    if (manifest.scoped) return manifest;
    const object = withNamespace(
      manifest.object,
      served(manifest.kind)?.namespaced,
      inheritedNamespace(manifest.document) ?? fallback,
    );
    return object === manifest.object ? manifest : { ...manifest, object, id: idOf(object) };
  });
  const isUnchanged = rescoped.every((manifest, index) => manifest === manifests.all[index]);
  return isUnchanged ? manifests : indexManifests(rescoped);
}
