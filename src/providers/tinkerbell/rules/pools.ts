// Checks that each server and cluster is in one pool, under a name of its own.

import { repeats } from "../../../lib/collections.ts";
import { startOf } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { poolsIn } from "../pools.ts";
import { error, onPool } from "./define.ts";

export const poolRules: Rule[] = [
  {
    ...error(
      "pool",
      "A target is one management cluster, and each server belongs to one.",
      "Declare a target for each management cluster in fleetwright.yaml.",
    ),
    explainsDuplicates: true,
    *target(manifests, { target }) {
      const { pools, ambiguous } = poolsIn(manifests, target);
      for (const [file, managers] of ambiguous) {
        yield {
          at: startOf(file),
          message: `these servers could belong to the pool of ${managers.join(" or of ")}: declare targets`,
        };
      }
      for (const { name, clusters } of pools) {
        for (const { at, management } of clusters.filter((cluster) => cluster.management !== name)) {
          yield {
            at: at("managementCluster", "name"),
            message: `target ${target.name} has two management clusters, and so two pools: ${name} and ${management}`,
          };
        }
      }
    },
  },

  onPool(
    error(
      "duplicate-name",
      "Everything generated for a pool shares the namespace eksa-system.",
      "Rename one of the two.",
    ),
    function* ({ name, servers, clusters }) {
      const named = [
        ...servers.map(({ id, object, document }) => ({
          id,
          key: `hostname ${object.metadata.name}`,
          at: () => document.locate(["metadata", "name"]),
        })),
        ...clusters.flatMap(({ name: cluster, manifest: { id, document }, groups, at }) => [
          { id, key: `cluster name ${cluster}`, at: () => document.locate(["metadata", "name"]) },
          ...groups.slice(1).map((group) => ({
            id,
            key: `generated name ${cluster}-${group.name}`,
            at: () => at(...group.path, "name"),
          })),
        ]),
      ];
      for (const [repeat, first] of repeats(named, ({ key }) => key)) {
        // The same object twice, or one cluster's group twice, is another rule's finding.
        if (repeat.id !== first.id)
          yield { at: repeat.at(), message: `duplicate ${repeat.key} in pool ${name}`, related: [first.at()] };
      }
    },
  ),
];
