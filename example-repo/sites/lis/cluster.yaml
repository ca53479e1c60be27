apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: Cluster
metadata:
  name: lis-shop
  namespace: clusters
spec:
  kubernetesVersion: "1.33"
  managementCluster:
    name: lis-mgmt
  datacenterRef:
    kind: TinkerbellDatacenterConfig
    name: lis
  clusterNetwork:
    cniConfig:
      cilium: {}
    pods:
      cidrBlocks: [10.120.0.0/16]
    services:
      cidrBlocks: [10.96.0.0/16]
  controlPlaneConfiguration:
    count: 3
    endpoint:
      host: 10.20.0.200
    machineGroupRef:
      kind: TinkerbellMachineConfig
      name: lis-cp
  workerNodeGroupConfigurations:
    - name: web
      count: 2
      machineGroupRef:
        kind: TinkerbellMachineConfig
        name: lis-web
---
apiVersion: anywhere.eks.amazonaws.com/v1alpha1
kind: TinkerbellDatacenterConfig
metadata:
  name: lis
  namespace: clusters
spec:
  tinkerbellIP: 10.20.0.5
  osImageURL: https://images.example.com/ubuntu-2404-kube-1-33.gz
