// Says which labels a kubelet refuses to give its own node. It then exits, after the machine has been installed.

/** Kubernetes keeps these domains, and their subdomains, for itself. */
const RESERVED_DOMAIN = /^(?:[^/]*\.)?(?:kubernetes|k8s)\.io\//;
const KUBELET_DOMAIN = /^(?:[^/]*\.)?(?:kubelet|node)\.kubernetes\.io\//;
const KUBELET_LABELS = [
  "kubernetes.io/hostname",
  "kubernetes.io/arch",
  "kubernetes.io/os",
  "beta.kubernetes.io/arch",
  "beta.kubernetes.io/os",
  "beta.kubernetes.io/instance-type",
  "failure-domain.beta.kubernetes.io/region",
  "failure-domain.beta.kubernetes.io/zone",
  "topology.kubernetes.io/region",
  "topology.kubernetes.io/zone",
];

export function isRefusedByKubelet(label: string): boolean {
  return RESERVED_DOMAIN.test(label) && !KUBELET_DOMAIN.test(label) && !KUBELET_LABELS.includes(label);
}
