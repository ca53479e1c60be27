// Names the kinds that the provider reads, as `Kind.group`.

export const API_VERSION = "infrastructure.cluster.x-k8s.io/v1beta1";

export const GCP_CLUSTER = "GCPCluster.infrastructure.cluster.x-k8s.io";
export const GCP_CLUSTER_TEMPLATE = "GCPClusterTemplate.infrastructure.cluster.x-k8s.io";
export const GCP_MACHINE = "GCPMachine.infrastructure.cluster.x-k8s.io";
export const GCP_MACHINE_TEMPLATE = "GCPMachineTemplate.infrastructure.cluster.x-k8s.io";
export const EVENT = "Event";

export const CLUSTER_KINDS = [GCP_CLUSTER, GCP_CLUSTER_TEMPLATE];
export const MACHINE_KINDS = [GCP_MACHINE, GCP_MACHINE_TEMPLATE];
