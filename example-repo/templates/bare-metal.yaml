apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata:
  name: ${CLUSTER_NAME}
  namespace: clusters
spec:
  kubernetesVersion: "${KUBERNETES_VERSION}"
  managementCluster:
    name: ${MANAGEMENT_CLUSTER}
  datacenterRef:
    kind: TinkerbellDatacenterConfig
    name: ${CLUSTER_NAME}
  clusterNetwork:
    cniConfig:
      cilium: {}
    pods:
      cidrBlocks: ["${POD_CIDR}"]
    services:
      cidrBlocks: [10.96.0.0/16]
  controlPlaneConfiguration:
    count: 3
    endpoint:
      host: ${ENDPOINT}
    machineGroupRef:
      kind: TinkerbellMachineConfig
      name: ${CLUSTER_NAME}-cp
  workerNodeGroupConfigurations:
    - name: web
      count: ${WORKERS}
      machineGroupRef:
        kind: TinkerbellMachineConfig
        name: ${CLUSTER_NAME}-web
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: TinkerbellDatacenterConfig
metadata:
  name: ${CLUSTER_NAME}
  namespace: clusters
spec:
  tinkerbellIP: ${TINKERBELL_IP}
  osImageURL: https://images.example.com/ubuntu-2404-kube-${KUBERNETES_VERSION/./-}.gz
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: TinkerbellMachineConfig
metadata:
  name: ${CLUSTER_NAME}-cp
  namespace: clusters
spec:
  hardwareSelector:
    role: cp
  osFamily: ubuntu
  users:
    - name: ops
      sshAuthorizedKeys:
        - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFDYWOCYXsx/YEGKrwzFq1h/QsJXCohAlanozKzQ9lRc
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: TinkerbellMachineConfig
metadata:
  name: ${CLUSTER_NAME}-web
  namespace: clusters
spec:
  hardwareSelector:
    role: web
  osFamily: ubuntu
  users:
    - name: ops
      sshAuthorizedKeys:
        - ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIFDYWOCYXsx/YEGKrwzFq1h/QsJXCohAlanozKzQ9lRc
