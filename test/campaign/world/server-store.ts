// A real API server as the store of a site.

import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { openKubernetesBackend } from "../../../src/backends/kubernetes/index.ts";
import { install } from "../../support/control-plane.ts";
import { openCrd, pluralOf } from "../fleet/applications.ts";
import { KINDS_WITH_STATUS } from "./controllers.ts";

const KINDS_BY_API = {
  "cluster.x-k8s.io/v1beta2": ["Cluster", "ClusterClass", "MachineDeployment", "MachineSet"],
  "controlplane.cluster.x-k8s.io/v1beta2": ["KubeadmControlPlane", "KubeadmControlPlaneTemplate"],
  "bootstrap.cluster.x-k8s.io/v1beta2": ["KubeadmConfigTemplate"],
  "infrastructure.cluster.x-k8s.io/v1beta1": ["Dev", "GCP", "Tinkerbell"]
    .flatMap((provider) => [`${provider}Cluster`, `${provider}MachineTemplate`])
    .concat("DevClusterTemplate"),
  "anywhere.eks.amazonaws.com/v1alpha1": ["Cluster", "TinkerbellDatacenterConfig", "TinkerbellMachineConfig"],
  "tinkerbell.org/v1alpha1": ["Hardware"],
  "bmc.tinkerbell.org/v1alpha1": ["Machine"],
  "hive.openshift.io/v1": ["ClusterDeployment", "MachinePool"],
  "operators.coreos.com/v1alpha1": ["ClusterServiceVersion"],
  "operators.coreos.com/v1": ["OperatorGroup"],
  "net.example.com/v1": ["Route"],
};

function collectionOf({ apiVersion, kind, metadata: { namespace } }) {
  const api = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  return `${api}${namespace ? `/namespaces/${namespace}` : ""}/${pluralOf(kind)}`;
}

function pathOf(object) {
  return `${collectionOf(object)}/${object.metadata.name}`;
}

/** `cluster` is an empty control plane. */
export async function serverStore(cluster) {
  const crds = Object.entries(KINDS_BY_API).flatMap(([api, kinds]) =>
    kinds.map((kind) => {
      const [group, version] = api.split("/");
      return openCrd(group, version, kind, KINDS_WITH_STATUS.includes(`${kind}.${group}`));
    }),
  );
  await install(cluster, crds);
  const empty = await cluster.checkpoint();

  async function read(object) {
    const live = await cluster.get(pathOf(object));
    // The server itself finishes the deletion of a CRD, within moments.
    if (live?.kind !== "CustomResourceDefinition" || !live.metadata.deletionTimestamp) return live;
    await sleep(300);
    return cluster.get(pathOf(object));
  }

  /** No controller runs, so nothing else would clear the finalizers. */
  async function purge(object) {
    const path = pathOf(object);
    await cluster.call("DELETE", path);
    const live = await cluster.get(path);
    if (!live) return;
    if (object.kind === "Namespace") await cluster.call("PUT", `${path}/finalize`, { ...live, spec: {} });
    else await cluster.call("PATCH", path, { metadata: { finalizers: null } }, "application/merge-patch+json");
    await expect.poll(() => cluster.get(path)).toBeUndefined();
  }

  return {
    open: () => openKubernetesBackend({ access: { files: [cluster.kubeconfig], inPod: false } }),
    read,
    create: (object, manager) => cluster.create(`${collectionOf(object)}?fieldManager=${manager}`, object),
    patch: (object, change) => cluster.patch(pathOf(object), change),
    setStatus: (object, status) => cluster.patch(`${pathOf(object)}/status`, { status }),
    purge,
    loseInventory: () => cluster.remove("/api/v1/namespaces/fleetwright-system/configmaps"),
    empty,
  };
}
