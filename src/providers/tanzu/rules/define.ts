// Helps to write a rule on a Tanzu cluster, or on a change to one.

import type { Manifests } from "../../../model/document.ts";
import { type Problem, type RuleInfo, rulesOf } from "../../../model/finding.ts";
import type { Context, Rule } from "../../../model/provider.ts";
import { type Cluster, clustersIn } from "../clusters.ts";

export const info = rulesOf("tanzu");

export function onCluster(about: RuleInfo, check: (cluster: Cluster, context: Context) => Iterable<Problem>): Rule {
  return {
    ...about,
    target: (manifests, context) => clustersIn(manifests).flatMap((each) => [...check(each, context)]),
  };
}

export function onChange(about: RuleInfo, check: (now: Cluster, old: Cluster) => Iterable<Problem>): Rule {
  function* change(manifests: Manifests, before: Manifests, { target }: Context): Iterable<Problem> {
    const olds = new Map(clustersIn(before).flatMap((old) => [old.twin, old.manifest].map(({ id }) => [id, old])));
    for (const now of clustersIn(manifests)) {
      // Under another management cluster's name, it is still the same Cluster on a Kubernetes target.
      const old = olds.get(now.manifest.id) ?? (target.backend === "tmc" ? undefined : olds.get(now.twin.id));
      for (const problem of old ? check(now, old) : []) yield { ...problem, subjects: [now.manifest.id] };
    }
  }
  return { ...about, change };
}
