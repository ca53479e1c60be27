// By provider, the parts of example-repo/ that `init` copies.

export const STARTERS = {
  kubernetes: ["common/image-server.yaml"],
  tinkerbell: ["sites/ams"],
  "cluster-api": ["cloud/google.yaml"],
  gcp: ["cloud/google.yaml"],
  tanzu: ["cloud/tanzu.yaml"],
  openshift: ["cloud/openshift"],
  olm: ["common/backup-operator.yaml"],
};
