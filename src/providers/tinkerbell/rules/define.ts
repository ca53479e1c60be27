// Helpers that define the provider's rules, on each cluster or on each pool.

import { type Problem, type RuleInfo, rulesOf } from "../../../model/finding.ts";
import type { Context, Rule } from "../../../model/provider.ts";
import { type Cluster, clustersIn } from "../clusters.ts";
import { poolsIn, type ServerPool } from "../pools.ts";

/** A rule on each Tinkerbell cluster. Clusters of EKS Anywhere's other providers are left alone. */
export function onCluster(info: RuleInfo, check: (cluster: Cluster, context: Context) => Iterable<Problem>): Rule {
  return {
    ...info,
    target: (manifests, context) => clustersIn(manifests).flatMap((cluster) => [...check(cluster, context)]),
  };
}

export function onPool(info: RuleInfo, check: (pool: ServerPool) => Iterable<Problem>): Rule {
  return {
    ...info,
    target: (manifests, { target }) => poolsIn(manifests, target).pools.flatMap((pool) => [...check(pool)]),
  };
}

const describe = rulesOf("tinkerbell");

export function error(name: string, reason: string, fix: string): RuleInfo {
  return describe(name, "error", reason, fix);
}

export function warning(name: string, reason: string, fix: string): RuleInfo {
  return describe(name, "warning", reason, fix);
}
