type:
  kind: TanzuKubernetesCluster
  package: vmware.tanzu.manage.v1alpha1.managementcluster.provisioner.tanzukubernetescluster
  version: v1alpha1
fullName: { managementClusterName: ams-mgmt, provisionerName: clusters, name: billing }
spec:
  topology:
    version: v1.32.3+vmware.1-tkg.1
    clusterClass: standard
    variables:
      - { name: vmClass, value: best-effort-medium }
    controlPlane: { replicas: 3 }
    nodePools:
      - info: { name: general }
        spec: { class: node-pool, replicas: 2 }
---
# The management cluster provides this class. The copy lets the variables be checked.
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata:
  name: standard
  namespace: clusters
  annotations: { fleetwright.dev/reference-only: "true" }
spec:
  infrastructure:
    ref: { apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta1, kind: VSphereClusterTemplate, name: standard }
  controlPlane:
    ref: { apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlaneTemplate, name: standard }
  workers:
    machineDeployments:
      - class: node-pool
        template:
          bootstrap:
            ref: { apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, name: standard }
          infrastructure:
            ref: { apiVersion: vmware.infrastructure.cluster.x-k8s.io/v1beta1, kind: VSphereMachineTemplate, name: standard }
  variables:
    - name: vmClass
      required: true
      schema:
        openAPIV3Schema: { type: string }
