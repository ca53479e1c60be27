// Pairs each cluster with its earlier self, for the rules on a change.

import type { Manifests } from "../../../model/document.ts";
import type { Problem, RuleInfo } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { nearestFinder } from "../../shared/nearest.ts";
import { type Cluster, clustersIn, type Group, sourcesOf } from "../clusters.ts";

export interface Change {
  now: Cluster;
  old: Cluster;
  /** The groups that both have. A group is known by its name. */
  kept: [now: Group, old: Group][];
}

export function changesBetween(manifests: Manifests, before: Manifests): Change[] {
  const olds = new Map(clustersIn(before).map((cluster) => [cluster.manifest, cluster]));
  const find = nearestFinder([...olds.keys()]);
  return clustersIn(manifests).flatMap((now) => {
    const manifest = find(now.manifest.id, now.manifest.file);
    const old = manifest && olds.get(manifest);
    const kept = now.groups.flatMap((group) =>
      (old?.groups ?? []).filter(({ name }) => name === group.name).map((was): [Group, Group] => [group, was]),
    );
    return old ? { now, old, kept } : [];
  });
}

export function onChange(info: RuleInfo, check: (change: Change) => Iterable<Problem>): Rule {
  return {
    ...info,
    change: (manifests, before) =>
      changesBetween(manifests, before).flatMap((change) =>
        [...check(change)].map((problem) => ({ subjects: sourcesOf(change.now), ...problem })),
      ),
  };
}
