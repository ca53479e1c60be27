// Puts the bare-metal site on a real API server.

import { settle } from "./controllers.ts";
import { edited } from "./editing.ts";
import { inMode, SITE } from "./eksa.ts";
import { crd, INFRA, namespace } from "./objects.ts";
import { fleetOn } from "./on-cluster.ts";

const of = (group, version, kinds) =>
  kinds.map((kind) => crd(group, kind, { versions: [version], ...(kind === "Hardware" && { plural: "hardware" }) }));

/** Stand-ins for the CRDs of a management cluster. */
export const BARE_METAL_CRDS = [
  ...of("anywhere.eks.amazonaws.com", "v1alpha1", ["Cluster", "TinkerbellDatacenterConfig", "TinkerbellMachineConfig"]),
  ...of("tinkerbell.org", "v1alpha1", ["Hardware", "Workflow"]),
  ...of("bmc.tinkerbell.org", "v1alpha1", ["Machine"]),
  ...of("cluster.x-k8s.io", "v1beta2", ["Cluster", "MachineDeployment", "MachineSet"]),
  ...of("controlplane.cluster.x-k8s.io", "v1beta2", ["KubeadmControlPlane"]),
  ...of("bootstrap.cluster.x-k8s.io", "v1beta2", ["KubeadmConfigTemplate"]),
  ...of(INFRA, "v1beta1", ["TinkerbellCluster", "TinkerbellMachine", "TinkerbellMachineTemplate"]),
];

export const NATIVE_UNIT = "Cluster.anywhere.eks.amazonaws.com/fra/shop";
export const RENDERED_UNIT = "Cluster.cluster.x-k8s.io/eksa-system/shop";

export const inSystem = (api, plural, name = "") =>
  `/apis/${api}/namespaces/eksa-system/${plural}${name && `/${name}`}`;

/** Where the objects of the fixture's cluster are, on a server with this version of Cluster API. */
export function pathsAt(version) {
  return {
    native: "/apis/anywhere.eks.amazonaws.com/v1alpha1/namespaces/fra/clusters/shop",
    rendered: inSystem(`cluster.x-k8s.io/${version}`, "clusters", "shop"),
    controlPlane: inSystem(`controlplane.cluster.x-k8s.io/${version}`, "kubeadmcontrolplanes", "shop"),
    workers: inSystem(`cluster.x-k8s.io/${version}`, "machinedeployments", "shop-web"),
  };
}

/** The fixture's site, on a cluster that has been cleared of the previous test's. */
export async function siteOn(cluster, crds, mode, edits = {}) {
  for (const { spec } of crds)
    for (const ns of ["fra", "eksa-system"])
      await cluster.call(
        "DELETE",
        `/apis/${spec.group}/${spec.versions.at(-1).name}/namespaces/${ns}/${spec.names.plural}`,
      );
  for (const ns of ["fra", "eksa-system"]) await cluster.call("POST", "/api/v1/namespaces", namespace(ns));
  let files = edited({ ...SITE, ...inMode(mode) }, edits);
  const fleet = await fleetOn(cluster, () => files);
  return Object.assign(fleet, {
    edit(more) {
      files = edited(files, more);
      return fleet.change(files);
    },
    /** Syncs a rendered cluster until all of it exists and is ready. */
    async bringUp(paths) {
      await fleet.sync();
      await settle(cluster, paths.controlPlane);
      await fleet.sync();
      for (const path of [paths.rendered, paths.workers]) await settle(cluster, path);
    },
  });
}
