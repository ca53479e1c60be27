// The manifests of a Tanzu cluster.

import { annotated, CAPI, classVariable, custom, INFRA } from "./objects.ts";

export const POOL = "cluster/topology/nodePools/0";

/** A Mission Control manifest, and a reference copy of its class. */
export function tanzuFiles(ns = "shop") {
  const holder = { templateRef: { apiVersion: `${INFRA}/v1`, kind: "DevMachineTemplate", name: "any" } };
  const clusterClass = custom(CAPI, "ClusterClass", ["standard", ns], {
    infrastructure: holder,
    controlPlane: holder,
    workers: { machineDeployments: [{ class: "node-pool", bootstrap: holder, infrastructure: holder }] },
    variables: [
      classVariable("vmClass", true, { type: "string" }),
      classVariable("days", false, { type: "integer", minimum: 7 }),
    ],
  });
  const osImage = { name: "ubuntu", version: "22.04", arch: "amd64" };
  return {
    "class.yaml": annotated(clusterClass, { "fleetwright.dev/reference-only": "true" }),
    "cluster.yaml": {
      type: {
        kind: "TanzuKubernetesCluster",
        package: "vmware.tanzu.manage.v1alpha1.managementcluster.provisioner.tanzukubernetescluster",
        version: "v1alpha1",
      },
      fullName: { managementClusterName: "west", provisionerName: ns, name: "orders" },
      spec: {
        topology: {
          version: "v1.28.8+vmware.1-tkg.2",
          clusterClass: "standard",
          controlPlane: { replicas: 3 },
          variables: [{ name: "vmClass", value: "small" }],
          nodePools: [
            { info: { name: "web" }, spec: { class: "node-pool", replicas: 4, osImage } },
            {
              fullName: { name: "queue" },
              spec: { class: "node-pool", replicas: 0, overrides: [{ name: "days", value: 9 }] },
            },
          ],
        },
      },
    },
  };
}

/** The edit that sets top-level fields of the manifest. */
export function withTop(fields, ns = "shop") {
  return { cluster: { ...tanzuFiles(ns)["cluster.yaml"], ...fields } };
}
