// Finds the install-configs that have one name, and still share nothing.

import { groupBy } from "../../lib/collections.ts";
import type { Manifests } from "../../model/document.ts";
import { type Cluster, clustersIn } from "./clusters.ts";

/** An applied cluster's name is that of its objects on the target. The name of any other is only part of its domain. */
export function unappliedNamesakes(manifests: Manifests): Cluster[] {
  const byId = groupBy(clustersIn(manifests), ({ manifest }) => manifest.id);
  return [...byId.values()].filter((same) => same.length > 1 && !same.some(({ isApplied }) => isApplied)).flat();
}

/** Each namesake's domain is a site, so that only those of one domain are duplicates. */
export function sites(manifests: Manifests): Map<string, string> {
  // A site covers a whole file, and would hide the duplicates among the file's other objects.
  const isAlone = ({ manifest }: Cluster) =>
    !manifests.all.some((other) => other !== manifest && other.file === manifest.file);
  return new Map(
    unappliedNamesakes(manifests)
      .filter(isAlone)
      .map(({ manifest, domain }) => [manifest.file, domain]),
  );
}
