// Builds the part of a cluster's unit that is the same on either back end.

import { lazy } from "../../lib/collections.ts";
import { idOf, isReferenceOnly, type KubeObject } from "../../lib/kube/object.ts";
import { indexManifests, type Manifests } from "../../model/document.ts";
import type { MachineGroup } from "../../model/machines.ts";
import type { Unit } from "../../model/unit.ts";
import { machinesOf } from "../cluster-api/machines.ts";
import type { Cluster } from "./clusters.ts";
import { policyOf } from "./policy.ts";

export function unitOf(cluster: Cluster, object: KubeObject, manifests: Manifests): Unit {
  const id = idOf(object);
  return {
    name: id,
    provider: "tanzu",
    members: [{ id, object, file: cluster.manifest.file }],
    sources: [cluster.manifest.id],
    policy: policyOf(cluster.meta?.annotations),
    machines: lazy(() => groupsOf(cluster, manifests)),
  };
}

function groupsOf({ twin, clusterClass, spec: { topology } }: Cluster, manifests: Manifests): MachineGroup[] {
  const images = [topology.controlPlane, ...topology.nodePools.map(({ spec }) => spec)].map(({ osImage }) => osImage);
  // The Supervisor's real class has patches that a copy may lack, so any variable may replace machines.
  const known = isReferenceOnly(clusterClass?.object) ? indexManifests([]) : manifests;
  return machinesOf(twin, [], known).map((group, index) => ({
    ...group,
    builtFrom: { ...group.builtFrom, osImage: images[index] },
  }));
}
