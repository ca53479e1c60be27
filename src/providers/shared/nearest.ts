// Resolves a reference when several manifests have the same id.

import { groupBy } from "../../lib/collections.ts";
import type { Manifest } from "../../model/document.ts";

/**
 * Returns a function that finds the manifest which a file means by an id. Sites and targets may reuse names, so
 * several manifests can have that id. The one whose path shares the longest start with the file's path is chosen.
 */
export function nearestFinder(
  manifests: readonly Manifest[],
): (id: string | undefined, file: string) => Manifest | undefined {
  const byId = groupBy(manifests, ({ id }) => id);
  return (id, file) => {
    const candidates = byId.get(id ?? "");
    const closeness = (manifest: Manifest) => commonPrefixLength(file, manifest.file);
    return candidates?.reduce((best, candidate) => (closeness(candidate) > closeness(best) ? candidate : best));
  };
}

function commonPrefixLength(path: string, other: string): number {
  let length = 0;
  for (const character of path) {
    if (character !== other[length]) break;
    length++;
  }
  return length;
}
