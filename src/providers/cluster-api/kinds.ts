// The kinds, labels, annotations and default port of Cluster API.

export const CLUSTER = "Cluster.cluster.x-k8s.io";
export const CLUSTER_CLASS = "ClusterClass.cluster.x-k8s.io";
export const CONTROL_PLANE = "KubeadmControlPlane.controlplane.cluster.x-k8s.io";
export const MACHINE_DEPLOYMENT = "MachineDeployment.cluster.x-k8s.io";
export const MACHINE_POOL = "MachinePool.cluster.x-k8s.io";
export const MACHINE_SET = "MachineSet.cluster.x-k8s.io";
export const MACHINE = "Machine.cluster.x-k8s.io";
export const HEALTH_CHECK = "MachineHealthCheck.cluster.x-k8s.io";
export const RESOURCE_SET = "ClusterResourceSet.addons.cluster.x-k8s.io";

/** The kinds that name their cluster in `spec.clusterName`. */
export const CLUSTER_PARTS = [MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET, MACHINE, HEALTH_CHECK];

export const CONTROL_PLANE_TEMPLATE = "KubeadmControlPlaneTemplate.controlplane.cluster.x-k8s.io";
export const KUBEADM_CONFIG = "KubeadmConfig.bootstrap.cluster.x-k8s.io";
export const KUBEADM_CONFIG_TEMPLATE = "KubeadmConfigTemplate.bootstrap.cluster.x-k8s.io";

export const WORKERS = [MACHINE_DEPLOYMENT, MACHINE_POOL];
export const KUBEADM_KINDS = [CONTROL_PLANE, CONTROL_PLANE_TEMPLATE, KUBEADM_CONFIG, KUBEADM_CONFIG_TEMPLATE];
export const ALL_KINDS = [CLUSTER, CLUSTER_CLASS, ...CLUSTER_PARTS, ...KUBEADM_KINDS];

export const CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name";
export const CONTROL_PLANE_LABEL = "cluster.x-k8s.io/control-plane";
export const DEPLOYMENT_LABEL = "cluster.x-k8s.io/deployment-name";
export const TOPOLOGY_OWNED_LABEL = "topology.cluster.x-k8s.io/owned";
export const REPLICAS_MANAGED_BY = "cluster.x-k8s.io/replicas-managed-by";
export const SKIP_PREFLIGHT = "machineset.cluster.x-k8s.io/skip-preflight-checks";
export const MIN_SIZE = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";
export const MAX_SIZE = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";

export const API_SERVER_PORT = 6443;

/** By Cluster API's contract, whichever provider defines the kind. */
export function isControlPlaneKind(kind: string): boolean {
  return kind.includes("ControlPlane.controlplane.");
}
