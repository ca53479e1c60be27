// Checks the clusters that share a project or a network, whichever targets they are on.

import { groupBy, repeats } from "../../../lib/collections.ts";
import { overlapsAmong } from "../../../lib/ip.ts";
import { canonicalJson } from "../../../lib/json.ts";
import type { Manifests } from "../../../model/document.ts";
import type { Rule } from "../../../model/provider.ts";
import { CLUSTER } from "../../cluster-api/kinds.ts";
import { allShaped } from "../../cluster-api/shape.ts";
import type { ClusterSpec } from "../../cluster-api/types.ts";
import { nearestFinder } from "../../shared/nearest.ts";
import { infraOf } from "../clusters.ts";
import { GCP_CLUSTER } from "../kinds.ts";
import {
  describeRange,
  type Infra,
  isSharedVpc,
  networkName,
  type PlacedSubnet,
  rangesOf,
  subnetsOf,
} from "../networks.ts";
import { fieldsOf } from "../specs.ts";
import type { InfraSpec } from "../types.ts";
import { info } from "./define.ts";

function sharedNetworks(manifests: Manifests): [Infra, ...Infra[]][] {
  const all = manifests.ofKind(GCP_CLUSTER).flatMap((manifest) => fieldsOf<InfraSpec>(manifest) ?? []);
  const networks = groupBy(all, ({ spec }) => `${spec.network?.hostProject || spec.project}/${networkName(spec)}`);
  return [...networks.values()].filter((users) => users.length > 1);
}

function rangeText({ cidrBlock = "", secondaryCidrBlocks = {} }: PlacedSubnet): string {
  return canonicalJson([cidrBlock, secondaryCidrBlocks]);
}

export const fleetRules: Rule[] = [
  {
    ...info(
      "duplicate-cluster",
      "error",
      "Cloud resources are found by the Cluster's name, so each would adopt and later delete the other's.",
      "Rename one of the two, or give it another project.",
    ),
    *fleet(manifests) {
      if (manifests.ofKind(GCP_CLUSTER).length === 0) return;
      const find = nearestFinder(manifests.ofKind(GCP_CLUSTER));
      const clusters = allShaped<ClusterSpec>(manifests, CLUSTER).map((cluster) => ({
        name: cluster.name,
        project: infraOf(cluster, (id) => find(id, cluster.manifest.file))?.spec.project,
        at: () => cluster.manifest.document.locate(["metadata", "name"]),
      }));
      for (const [second, first] of repeats(clusters, ({ name, project }) => project && `${project}/${name}`))
        yield {
          at: second.at(),
          related: [first.at()],
          message: `two clusters in project ${second.project} are named ${second.name}`,
        };
    },
  },
  {
    ...info(
      "network-conflict",
      "error",
      "Clusters on one network share its subnets and its addresses.",
      "List a shared subnet alike in each cluster, and give other subnets ranges of their own.",
    ),
    *fleet(manifests) {
      for (const users of sharedNetworks(manifests)) {
        const network = networkName(users[0].spec);
        // A subnet without a range only says that it exists.
        const subnets = users.flatMap(subnetsOf).filter(({ name, cidrBlock }) => name && cidrBlock);
        for (const [second, first] of repeats(subnets, ({ key }) => key)) {
          if (second.infra === first.infra || rangeText(second) === rangeText(first)) continue;
          const message = `subnet ${second.name} of network ${network} has other ranges in ${first.infra.name}`;
          yield { at: second.at("cidrBlock"), related: [first.at("cidrBlock")], message };
        }
        const distinct = [...groupBy(subnets, ({ key }) => key).values()].map(([first]) => first);
        for (const [inner, outer] of overlapsAmong(distinct.flatMap(rangesOf))) {
          if (inner.subnet.infra === outer.subnet.infra) continue;
          const message = `${describeRange(inner)} overlaps ${describeRange(outer)} of ${outer.subnet.infra.name}, on network ${network}`;
          yield { at: inner.at(), related: [outer.at()], message };
        }
      }
    },
  },
  {
    ...info(
      "shared-network",
      "warning",
      "A cluster that creates a network owns it, and tries to delete it when it goes.",
      "Create the network outside the clusters first, or use a shared VPC.",
    ),
    *fleet(manifests) {
      for (const [first, ...others] of sharedNetworks(manifests)) {
        const creators = [first, ...others].filter(({ spec }) => !isSharedVpc(spec) && networkName(spec) !== "default");
        const [creator] = creators;
        const other = creator === first ? others[0] : first;
        if (!creator || !other) continue;
        const message = `${others.length + 1} clusters share the network ${networkName(first.spec)}`;
        yield { at: creator.at("network", "name"), related: [other.at("network", "name")], message };
      }
    },
  },
];
