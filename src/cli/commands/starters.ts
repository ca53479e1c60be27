// By provider, the parts of example-repo/ that `init` copies.

const GOOGLE = ["cloud/google.yaml", "cloud/google.csv", "templates/google.yaml", "addons"];

export const STARTERS = {
  kubernetes: ["common/image-server.yaml"],
  tinkerbell: ["sites/lis", "templates/bare-metal.yaml", "addons"],
  "cluster-api": GOOGLE,
  gcp: GOOGLE,
  tanzu: ["cloud/tanzu.yaml", "addons"],
  openshift: ["cloud/openshift", "addons"],
  olm: ["common/backup-operator.yaml"],
};
