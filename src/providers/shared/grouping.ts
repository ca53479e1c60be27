// Groups manifests into units by following the references between them.

import type { Manifest, Manifests } from "../../model/document.ts";
import type { Unit } from "../../model/unit.ts";

/** Returns the ids of the objects that a manifest refers to. */
type Links = (manifest: Manifest) => readonly string[];

/**
 * Makes one unit for each root, which holds the root and everything that it reaches through `links`.
 * A manifest that several roots reach belongs to none of them, so that deleting one unit does not delete it too.
 */
export function unitsByLinks(
  provider: string,
  roots: readonly Manifest[],
  manifests: Manifests,
  links: Links,
): (Unit & { members: readonly [Manifest, ...Manifest[]] })[] {
  const rootSet = new Set(roots);
  const groups = roots.map((root) => ({ root, reached: reachedFrom(root, rootSet, manifests, links) }));
  const rootCounts = new Map<Manifest, number>();
  for (const { reached } of groups) {
    for (const manifest of reached) rootCounts.set(manifest, (rootCounts.get(manifest) ?? 0) + 1);
  }
  return groups.map(({ root, reached }) => ({
    name: root.id,
    provider,
    members: [root, ...reached.filter((manifest) => rootCounts.get(manifest) === 1)],
  }));
}

/** Returns what a root refers to, directly or indirectly. The search does not enter any root. */
function reachedFrom(root: Manifest, roots: ReadonlySet<Manifest>, manifests: Manifests, links: Links): Manifest[] {
  const visited = new Set([root]);
  // A loop over a Set also visits what is added during the loop.
  for (const manifest of visited) {
    if (!manifest.wellTyped) continue;
    for (const id of links(manifest)) {
      const linked = manifests.get(id);
      if (linked && !roots.has(linked)) visited.add(linked);
    }
  }
  visited.delete(root);
  return [...visited];
}
