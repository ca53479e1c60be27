// The manifests of a cluster on Google Cloud.

import { CAPI, custom, INFRA } from "./objects.ts";

export const google = (kind, [name, ns], spec) => custom(`${INFRA}/v1beta1`, kind, [name, ns], spec);

export const VM = { instanceType: "n2-standard-4", image: "projects/acme/global/images/node-1", subnet: "nodes" };

/** A cluster on a network of its own, one object a file. `prefix` goes before the files' names. */
export function googleCluster(name = "shop", ns = "retail", prefix = "") {
  const ref = (kind, target, apiGroup = INFRA) => ({ apiGroup, kind, name: target });
  const control = "controlplane.cluster.x-k8s.io";
  const subnets = [{ name: "nodes", cidrBlock: "10.10.0.0/20", secondaryCidrBlocks: { pods: "10.40.0.0/16" } }];
  const files = {
    cluster: custom(CAPI, "Cluster", [name, ns], {
      clusterNetwork: { pods: { cidrBlocks: ["10.40.0.0/16"] } },
      infrastructureRef: ref("GCPCluster", `${name}-infra`),
      controlPlaneRef: ref("KubeadmControlPlane", `${name}-cp`, control),
    }),
    infra: google("GCPCluster", [`${name}-infra`, ns], {
      project: "acme",
      region: "europe-west1",
      failureDomains: ["europe-west1-b", "europe-west1-c"],
      network: { name, autoCreateSubnetworks: false, subnets },
    }),
    cp: custom(`${control}/v1beta2`, "KubeadmControlPlane", [`${name}-cp`, ns], {
      replicas: 3,
      version: "v1.33.1",
      machineTemplate: { spec: { infrastructureRef: ref("GCPMachineTemplate", `${name}-small`) } },
    }),
    md: custom(CAPI, "MachineDeployment", [`${name}-web`, ns], {
      clusterName: name,
      replicas: 2,
      selector: { matchLabels: { pool: "web" } },
      template: {
        metadata: { labels: { pool: "web" } },
        spec: {
          clusterName: name,
          version: "v1.33.1",
          bootstrap: { dataSecretName: "boot" },
          infrastructureRef: ref("GCPMachineTemplate", `${name}-large`),
        },
      },
    }),
    small: google("GCPMachineTemplate", [`${name}-small`, ns], { template: { spec: VM } }),
    large: google("GCPMachineTemplate", [`${name}-large`, ns], { template: { spec: VM } }),
  };
  return Object.fromEntries(Object.entries(files).map(([file, object]) => [`${prefix}${file}.yaml`, object]));
}
