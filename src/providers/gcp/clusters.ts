// Pairs each Cluster with its GCPCluster, and with the VMs that its parts ask for.

import { groupBy, memoized } from "../../lib/collections.ts";
import { type Path, stringAt } from "../../lib/json.ts";
import type { Manifest, Manifests, ManifestsById } from "../../model/document.ts";
import { memoizedWithLookups } from "../../model/memoized-lookups.ts";
import { CLUSTER, CONTROL_PLANE_LABEL, MACHINE, MACHINE_DEPLOYMENT, MACHINE_SET } from "../cluster-api/kinds.ts";
import { clusterIdOf, idOfRef, referredIds } from "../cluster-api/references.ts";
import { allShaped, findShaped, type Shaped } from "../cluster-api/shape.ts";
import type { ClusterSpec } from "../cluster-api/types.ts";
import { GCP_CLUSTER, MACHINE_KINDS } from "./kinds.ts";
import type { Infra } from "./networks.ts";
import { type Fields, fieldsOf } from "./specs.ts";
import type { InfraSpec, MachineSpec } from "./types.ts";

/** A control plane, pool or single Machine, with the VM that it asks for. */
export interface Use {
  owner: Shaped<unknown>;
  isControlPlane: boolean;
  /** Undefined if it is not in the repository. */
  machine: Fields<MachineSpec> | undefined;
  zone: string | undefined;
  zonePath: Path;
}

export interface GcpCluster {
  cluster: Shaped<ClusterSpec>;
  infra: Infra;
  uses: Use[];
}

export function infraOf(cluster: Shaped<ClusterSpec>, find: (id: string) => Manifest | undefined): Infra | undefined {
  const manifest = find(idOfRef(cluster.spec.infrastructureRef, cluster.namespace) ?? "");
  return manifest?.kind === GCP_CLUSTER ? fieldsOf<InfraSpec>(manifest) : undefined;
}

/** The clusters whose GCPCluster is in the repository. What a class would generate is not known. */
export const clustersIn = memoized((manifests: Manifests): GcpCluster[] => {
  if (manifests.ofKind(GCP_CLUSTER).length === 0) return [];
  const parts = groupBy(allShaped(manifests, MACHINE_DEPLOYMENT, MACHINE_SET, MACHINE), ({ manifest }) =>
    clusterIdOf(manifest.object),
  );
  return allShaped<ClusterSpec>(manifests, CLUSTER)
    .map((cluster) => gcpClusterOf([cluster, ...(parts.get(cluster.id) ?? [])], manifests))
    .filter((cluster) => cluster !== undefined);
});

const gcpClusterOf = memoizedWithLookups(
  ([cluster, ...parts]: [Shaped<ClusterSpec>, ...Shaped<unknown>[]], manifests): GcpCluster | undefined => {
    const infra = infraOf(cluster, manifests.get);
    const controlPlane = findShaped(manifests, idOfRef(cluster.spec.controlPlaneRef, cluster.namespace));
    const owners = controlPlane ? [controlPlane, ...parts] : parts;
    return infra && { cluster, infra, uses: owners.map((owner) => useOf(owner, owner === controlPlane, manifests)) };
  },
);

function useOf(owner: Shaped<unknown>, isControlPlane: boolean, manifests: ManifestsById): Use {
  const { kind, object } = owner.manifest;
  const machine = referredIds(object)
    .map((id) => manifests.get(id))
    .find((each) => each && MACHINE_KINDS.includes(each.kind));
  const zonePath = kind === MACHINE ? ["failureDomain"] : ["template", "spec", "failureDomain"];
  return {
    owner,
    zonePath,
    zone: stringAt(owner.json, ...zonePath) || undefined,
    isControlPlane: isControlPlane || object.metadata.labels?.[CONTROL_PLANE_LABEL] !== undefined,
    machine: machine && fieldsOf<MachineSpec>(machine),
  };
}
