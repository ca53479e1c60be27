apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: { name: "${CLUSTER_NAME}", namespace: clusters }
spec:
  clusterNetwork:
    pods: { cidrBlocks: ["${POD_CIDR}"] }
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: GCPCluster, name: "${CLUSTER_NAME}" }
  controlPlaneRef: { apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: "${CLUSTER_NAME}" }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: GCPCluster
metadata: { name: "${CLUSTER_NAME}", namespace: clusters }
spec:
  project: ${GCP_PROJECT}
  region: europe-west4
  failureDomains: [europe-west4-a, europe-west4-b, europe-west4-c]
  network:
    name: ${CLUSTER_NAME}
    autoCreateSubnetworks: false
    subnets:
      - { name: nodes, cidrBlock: "${NODE_CIDR}" }
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: { name: "${CLUSTER_NAME}", namespace: clusters }
spec:
  replicas: 3
  version: ${KUBERNETES_VERSION}
  machineTemplate:
    spec:
      infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: GCPMachineTemplate, name: "${CLUSTER_NAME}" }
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: { name: "${CLUSTER_NAME}-batch", namespace: clusters }
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: ${WORKER_MACHINE_COUNT}
  selector:
    matchLabels: { pool: batch }
  template:
    metadata:
      labels: { pool: batch }
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      failureDomain: europe-west4-a
      bootstrap:
        configRef: { apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: "${CLUSTER_NAME}-batch" }
      infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: GCPMachineTemplate, name: "${CLUSTER_NAME}" }
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: { name: "${CLUSTER_NAME}-batch", namespace: clusters }
spec:
  template:
    spec:
      joinConfiguration:
        nodeRegistration:
          kubeletExtraArgs:
            - { name: cloud-provider, value: external }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: GCPMachineTemplate
metadata: { name: "${CLUSTER_NAME}", namespace: clusters }
spec:
  template:
    spec:
      instanceType: n2-standard-4
      image: projects/${GCP_PROJECT}/global/images/ubuntu-2404-k8s-${KUBERNETES_VERSION//./-}
      subnet: nodes
