// The names of Cluster API's kinds that have no bundled schema, and those of its common infrastructure providers.

import type { ApiGroup } from "../../model/provider.ts";

const COMMON_PROVIDERS = [
  "AWS",
  "Azure",
  "CloudStack",
  "Dev",
  "Docker",
  "Kubevirt",
  "Metal3",
  "Nutanix",
  "OpenStack",
  "Proxmox",
  "Tinkerbell",
  "VSphere",
];
const CONTRACT_KINDS = ["Cluster", "ClusterTemplate", "Machine", "MachineTemplate"];
const POOL_KINDS = ["AWSMachinePool", "AzureMachinePool", "DockerMachinePool", "DockerMachinePoolTemplate"];

export const API_GROUPS: readonly ApiGroup[] = [
  {
    name: "cluster.x-k8s.io",
    kinds: ["MachineDrainRule"],
    // Kubermatic's machine-controller still serves Cluster API's first group.
    lookalikes: ["cluster.k8s.io/v1alpha1"],
  },
  { name: "addons.cluster.x-k8s.io", kinds: ["ClusterResourceSetBinding"], isShared: true },
  { name: "ipam.cluster.x-k8s.io", kinds: ["IPAddress", "IPAddressClaim"], isShared: true },
  { name: "runtime.cluster.x-k8s.io", kinds: ["ExtensionConfig"] },
  { name: "bootstrap.cluster.x-k8s.io", kinds: [], isShared: true },
  { name: "controlplane.cluster.x-k8s.io", kinds: [], isShared: true },
  {
    name: "infrastructure.cluster.x-k8s.io",
    kinds: [...COMMON_PROVIDERS.flatMap((vendor) => CONTRACT_KINDS.map((kind) => vendor + kind)), ...POOL_KINDS],
    isShared: true,
  },
];
