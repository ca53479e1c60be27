apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: { name: reports, namespace: clusters }
spec:
  clusterNetwork:
    pods: { cidrBlocks: [10.130.0.0/16] }
  infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: GCPCluster, name: reports }
  controlPlaneRef: { apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: reports }
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: GCPCluster
metadata: { name: reports, namespace: clusters }
spec:
  project: example-reports
  region: europe-west4
  failureDomains: [europe-west4-a, europe-west4-b, europe-west4-c]
  network:
    name: reports
    autoCreateSubnetworks: false
    subnets:
      - { name: nodes, cidrBlock: 10.30.0.0/22 }
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: { name: reports, namespace: clusters }
spec:
  replicas: 3
  version: v1.33.4
  machineTemplate:
    spec:
      infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: GCPMachineTemplate, name: reports-1 }
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: { name: reports-batch, namespace: clusters }
spec:
  clusterName: reports
  replicas: 2
  selector:
    matchLabels: { pool: batch }
  template:
    metadata:
      labels: { pool: batch }
    spec:
      clusterName: reports
      version: v1.33.4
      failureDomain: europe-west4-a
      bootstrap:
        configRef: { apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfigTemplate, name: reports-batch-1 }
      infrastructureRef: { apiGroup: infrastructure.cluster.x-k8s.io, kind: GCPMachineTemplate, name: reports-1 }
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: { name: reports-batch-1, namespace: clusters }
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
metadata: { name: reports-1, namespace: clusters }
spec:
  template:
    spec:
      instanceType: n2-standard-4
      image: projects/example-reports/global/images/ubuntu-2404-k8s-v1-33-4
      subnet: nodes
