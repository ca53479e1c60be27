// Helps to write a rule on a GCPCluster, on a VM, or on a cluster with all its parts.

import { collect, compact, memoized } from "../../../lib/collections.ts";
import { type Problem, type RuleInfo, rulesOf } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { clustersIn, type GcpCluster } from "../clusters.ts";
import { GCP_CLUSTER, MACHINE_KINDS } from "../kinds.ts";
import { type Fields, fieldsOf } from "../specs.ts";
import type { InfraSpec, MachineSpec } from "../types.ts";

type Check<Subject> = (subject: Subject) => Iterable<Problem>;

export interface Checks {
  /** A GCPCluster. Not its template, in which a patch may replace any value. */
  infra?: Check<Fields<InfraSpec>>;
  machine?: Check<Fields<MachineSpec>>;
  cluster?: Check<GcpCluster>;
}

export const info = rulesOf("gcp");

export function rule(about: RuleInfo, { infra, machine, cluster }: Checks): Rule {
  const problemsOf = memoized((each: GcpCluster) => compact([...(cluster?.(each) ?? [])]));
  return {
    ...about,
    kinds: [...(infra ? [GCP_CLUSTER] : []), ...(machine ? MACHINE_KINDS : [])],
    object(manifest) {
      const fields = fieldsOf<InfraSpec & MachineSpec>(manifest);
      return (fields && (manifest.kind === GCP_CLUSTER ? infra : machine)?.(fields)) ?? [];
    },
    ...(cluster && { target: (manifests) => collect(clustersIn(manifests), problemsOf) }),
  };
}
