// Forms the units of the clusters and VMs on Google Cloud.

import { collect, memoized } from "../../lib/collections.ts";
import { kindOfId } from "../../lib/kube/object.ts";
import type { Manifest, Manifests } from "../../model/document.ts";
import type { Unit } from "../../model/unit.ts";
import { classIdOf, referredIds } from "../cluster-api/references.ts";
import { units as clusterApiUnits } from "../cluster-api/units.ts";
import { CLUSTER_KINDS, GCP_CLUSTER, GCP_MACHINE } from "./kinds.ts";

/** Cluster API's units that stand on Google Cloud, and GCP objects whose cluster is described elsewhere. */
export const units = memoized((free: Manifests): readonly Unit[] => {
  if ([...CLUSTER_KINDS, GCP_MACHINE].every((kind) => free.ofKind(kind).length === 0)) return [];
  const all = clusterApiUnits(free);
  const taken = new Set(collect(all, ({ members }) => members).map(({ id }) => id));
  const loose = [GCP_CLUSTER, GCP_MACHINE].flatMap((kind) => free.ofKind(kind)).filter(({ id }) => !taken.has(id));
  return [...all.filter((unit) => isOnGoogle(unit, free)).map(asOwn), ...loose.map(looseUnit)];
});

const asOwn = memoized((unit: Unit) => withSingleMachines({ ...unit, provider: "gcp" }));
const looseUnit = memoized((manifest: Manifest) =>
  withSingleMachines({ name: manifest.id, provider: "gcp", members: [manifest] }),
);

/** Whether the Cluster refers to a GCPCluster, or its class to a GCPClusterTemplate. */
function isOnGoogle({ members: [{ id, object }] }: Unit, manifests: Manifests): boolean {
  return [id, classIdOf(object) ?? ""].some((clusterOrClass) => {
    const manifest = manifests.get(clusterOrClass);
    return manifest?.wellTyped && referredIds(manifest.object).some((each) => CLUSTER_KINDS.includes(kindOfId(each)));
  });
}

/** A GCPMachine in git is one VM. No edit replaces it. */
function withSingleMachines(unit: Unit): Unit {
  const singles = () =>
    unit.members
      .filter(({ id }) => kindOfId(id) === GCP_MACHINE)
      .map(({ id, object }) => ({ id, name: `VM ${object.metadata.name}`, count: 1, builtFrom: {} }));
  return { ...unit, machines: () => [...(unit.machines?.() ?? []), ...singles()] };
}
