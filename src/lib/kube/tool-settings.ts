// Knows the files that have an apiVersion and a kind, but that a program reads from disk and no API server serves.

import { groupOf, type ObjectType } from "./object.ts";

/** Every kind in these groups is a program's settings. */
const SETTINGS_GROUPS = new Set([
  // Programs that make clusters.
  "ctlptl.dev",
  "config.kwok.x-k8s.io",
  "eksctl.io",
  "k0sctl.k0sproject.io",
  "k3d.io",
  "kind.sigs.k8s.io",
  "kind.x-k8s.io",
  "kops.k8s.io",
  "kubeadm.k8s.io",
  "kubeone.k8c.io",
  "launchpad.mirantis.com",
  "mirror.openshift.io",
  // Kubernetes' own components, beside those in a group that ends with COMPONENT_GROUP_SUFFIX.
  "apiserver.k8s.io",
  "audit.k8s.io",
  "client.authentication.k8s.io",
  "controller-runtime.sigs.k8s.io",
  "descheduler",
  // Programs that build, package or deploy.
  "config.kubernetes.io",
  "deploy.cloud.google.com",
  "garden.io",
  "imgpkg.carvel.dev",
  "kapp.k14s.io",
  "kbld.k14s.io",
  "krew.googlecontainertools.github.com",
  "meta.pkg.crossplane.io",
  "score.dev",
  "skaffold",
  "tanka.dev",
  "vendir.k14s.io",
  "viaduct.ai",
  // Programs that run tests.
  "chainsaw.kyverno.io",
  "cli.kyverno.io",
  "kuttl.dev",
  "scorecard.operatorframework.io",
  "test.gatekeeper.sh",
  // Backstage's catalogue.
  "backstage.io",
  "scaffolder.backstage.io",
]);

/** As in `kubelet.config.k8s.io` and `kustomize.config.k8s.io`. */
const COMPONENT_GROUP_SUFFIX = ".config.k8s.io";

/** These are settings, although the other kinds of their groups are served. */
const SETTINGS_TYPES = new Set([
  "argoproj.io/v1alpha1 ConfigManagementPlugin",
  "clusterctl.cluster.x-k8s.io/v1alpha3 Metadata",
  "kpt.dev/v1 Kptfile",
  "policy.open-cluster-management.io/v1 PolicyGenerator",
  // A kubeconfig.
  "v1 Config",
  // OpenShift's agent-based installer.
  "v1alpha1 AgentConfig",
  "v1beta1 AgentConfig",
]);

/** The apiVersion of the settings of kustomize's own generators and transformers. */
const KUSTOMIZE_BUILT_IN = "builtin";

/** These kinds are written without an apiVersion, or with one that may be left out. */
const SETTINGS_KINDS = new Set(["UDSBundle", "ZarfInitConfig", "ZarfPackageConfig"]);

export function isSettingsType({ apiVersion, kind }: ObjectType): boolean {
  const group = groupOf(apiVersion);
  if (SETTINGS_GROUPS.has(group) || group.endsWith(COMPONENT_GROUP_SUFFIX)) return true;
  return apiVersion === KUSTOMIZE_BUILT_IN || SETTINGS_KINDS.has(kind) || SETTINGS_TYPES.has(`${apiVersion} ${kind}`);
}
