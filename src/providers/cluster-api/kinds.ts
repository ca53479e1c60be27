export const CLUSTER = "Cluster.cluster.x-k8s.io";
export const CLUSTER_CLASS = "ClusterClass.cluster.x-k8s.io";
export const CONTROL_PLANE = "KubeadmControlPlane.controlplane.cluster.x-k8s.io";
export const MACHINE_DEPLOYMENT = "MachineDeployment.cluster.x-k8s.io";
export const MACHINE_POOL = "MachinePool.cluster.x-k8s.io";
export const MACHINE_SET = "MachineSet.cluster.x-k8s.io";
export const MACHINE = "Machine.cluster.x-k8s.io";
export const HEALTH_CHECK = "MachineHealthCheck.cluster.x-k8s.io";

/** The kinds that name their cluster in `spec.clusterName`. */
export const CLUSTER_PARTS = [MACHINE_DEPLOYMENT, MACHINE_POOL, MACHINE_SET, MACHINE, HEALTH_CHECK];
