// Checks that a cluster's references lead to configs of the right kind.

import type { Path } from "../../../lib/json.ts";
import { isMisspeltName } from "../../../lib/spelling.ts";
import { didYouMean, quote } from "../../../lib/text.ts";
import type { Manifests } from "../../../model/document.ts";
import type { Problem } from "../../../model/finding.ts";
import type { Rule } from "../../../model/provider.ts";
import { DATACENTER_KINDS } from "../api-groups.ts";
import { allClusters, type Cluster, type Config, clustersIn, idOfRef } from "../clusters.ts";
import type { Ref } from "../types.ts";
import { error } from "./define.ts";

interface Reference {
  from: Config<unknown>;
  path: Path;
  ref: Ref | undefined;
  kind: string;
}

export const IDENTITY_KINDS = ["OIDCConfig", "AWSIamConfig"];
export const GITOPS_KINDS = ["GitOpsConfig", "FluxConfig"];

export const referenceRules: Rule[] = [
  {
    ...error(
      "missing-config",
      "A cluster cannot be built without the configs that it refers to.",
      "Add the config in the Cluster's namespace, or correct the reference.",
    ),
    target: (manifests) =>
      clustersIn(manifests).flatMap((cluster) =>
        [...machineReferences(cluster), ...companionReferences(cluster)].flatMap(
          (reference) => referenceProblem(cluster, reference, manifests) ?? [],
        ),
      ),
  },
  {
    ...error(
      "datacenter-kind",
      "The kind of the datacenter config chooses the provider, and with it the rules that check the cluster.",
      "For bare metal, write TinkerbellDatacenterConfig.",
    ),
    *target(manifests) {
      for (const { spec, at } of allClusters(manifests)) {
        const kind = spec.datacenterRef?.kind ?? "";
        // A slip of the fingers is reported by the rule on all misspelt references.
        if (DATACENTER_KINDS.some((known) => isMisspeltName(kind, known))) continue;
        const fix = didYouMean(kind, DATACENTER_KINDS);
        const message = kind
          ? `EKS Anywhere has no provider with the datacenter kind ${quote(kind)}`
          : "datacenterRef needs a kind";
        // A kind that resembles none of today's may be a later provider's.
        const mayBeNew = !fix && kind.endsWith("DatacenterConfig");
        yield { at: at("datacenterRef", "kind"), message, fix, severity: mayBeNew ? "warning" : "error" };
      }
    },
  },
];

function referenceProblem(cluster: Cluster, reference: Reference, manifests: Manifests): Problem | undefined {
  const { from, path, ref, kind } = reference;
  const id = idOfRef(cluster.manifest.object, ref);
  if (ref?.kind !== kind || !id)
    return { at: from.at(...path, "kind"), message: `${path.at(-1)} needs a name, and the kind ${kind}` };
  if (manifests.get(id)) return undefined;
  const names = manifests.all.filter(({ object }) => object.kind === kind).map(({ object }) => object.metadata.name);
  // A workload cluster uses its management cluster's Flux, whose config eksctl has put there.
  const mayBeLive = GITOPS_KINDS.includes(kind) && !cluster.isSelfManaged && names.length === 0;
  return {
    at: from.at(...path, "name"),
    message: `${id} is not in the repository`,
    fix: didYouMean(
      ref.name ?? "",
      names.filter((name) => name !== ref.name),
    ),
    ...(mayBeLive && { severity: "warning" }),
  };
}

function machineReferences(cluster: Cluster): Reference[] {
  const references: Reference[] = [
    { from: cluster, path: ["datacenterRef"], ref: cluster.spec.datacenterRef, kind: "TinkerbellDatacenterConfig" },
  ];
  for (const { path, spec, machine } of cluster.groups) {
    references.push({
      from: cluster,
      path: [...path, "machineGroupRef"],
      ref: spec.machineGroupRef,
      kind: "TinkerbellMachineConfig",
    });
    if (!machine?.spec.templateRef?.name) continue;
    const kind = "TinkerbellTemplateConfig";
    references.push({ from: machine, path: ["templateRef"], ref: { kind, ...machine.spec.templateRef }, kind });
  }
  return references;
}

/** Those without a name or with another kind are left to the rule on a cluster's settings. */
function companionReferences(cluster: Cluster): Reference[] {
  const { identityProviderRefs = [], gitOpsRef } = cluster.spec;
  function to(kinds: readonly string[], ref: Ref | undefined, path: Path): Reference[] {
    return ref?.name && ref.kind && kinds.includes(ref.kind) ? [{ from: cluster, path, ref, kind: ref.kind }] : [];
  }
  return [
    ...identityProviderRefs.flatMap((ref, index) => to(IDENTITY_KINDS, ref, ["identityProviderRefs", index])),
    ...to(GITOPS_KINDS, gitOpsRef, ["gitOpsRef"]),
  ];
}
