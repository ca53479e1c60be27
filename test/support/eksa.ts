// A bare-metal site in EKS Anywhere's manifests, and common edits of it.

import { CSV_HEADER, custom, row, settings } from "./objects.ts";

const sshKey = (fill) =>
  `ssh-ed25519 ${Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), Buffer.alloc(32, fill)]).toString("base64")}`;
export const [KEY, OTHER_KEY] = [sshKey(1), sshKey(2)];

export const eksa = (kind, name, spec) => custom("anywhere.eks.amazonaws.com/v1alpha1", kind, [name, "fra"], spec);
export const image = (version) => `https://images.example.com/ubuntu-${version}.gz`;
export const machineRef = (name) => ({ kind: "TinkerbellMachineConfig", name });

export function machineConfig(name, spec = { hardwareSelector: { type: name } }) {
  return eksa("TinkerbellMachineConfig", name, {
    osFamily: "ubuntu",
    users: [{ name: "ops", sshAuthorizedKeys: [`${KEY} ops@example.com`] }],
    ...spec,
  });
}

/** A hardware.csv with one server for each set of labels. `changes` are by row number. */
export function servers(labels, changes = {}) {
  const rows = labels.map(
    (each, index) =>
      `${row(index + 1, { labels: each, bmc_username: "", bmc_password: "", ...changes[index + 1] })},login`,
  );
  return `${[`${CSV_HEADER},bmc_secret`, ...rows].join("\n")}\n`;
}

export const RACK = [...Array(4).fill("type=cp"), ...Array(4).fill("type=web")];

/** A workload cluster of three control plane machines and two workers, one object a file, with spare servers. */
export const SITE = {
  "hardware.csv": servers(RACK),
  "cluster.yaml": eksa("Cluster", "shop", {
    kubernetesVersion: "1.32",
    managementCluster: { name: "mgmt" },
    datacenterRef: { kind: "TinkerbellDatacenterConfig", name: "fra" },
    clusterNetwork: {
      cniConfig: { cilium: {} },
      pods: { cidrBlocks: ["192.168.0.0/16"] },
      services: { cidrBlocks: ["10.96.0.0/12"] },
    },
    controlPlaneConfiguration: { count: 3, endpoint: { host: "10.20.0.200" }, machineGroupRef: machineRef("cp") },
    workerNodeGroupConfigurations: [{ name: "web", count: 2, machineGroupRef: machineRef("web") }],
  }),
  "dc.yaml": eksa("TinkerbellDatacenterConfig", "fra", { tinkerbellIP: "10.20.0.5", osImageURL: image("1.32") }),
  "cp.yaml": machineConfig("cp"),
  "web.yaml": machineConfig("web"),
};

export const WEB = "cluster/workerNodeGroupConfigurations/0";
export const upgradeTo = (version) => ({ "cluster/kubernetesVersion": version, "dc/osImageURL": image(version) });

export const CP = "cluster/controlPlaneConfiguration";

/** The edits that give the cluster one companion config. */
export const withOidc = (spec = {}) => ({
  oidc: eksa("OIDCConfig", "staff", { clientId: "shop", issuerUrl: "https://login.example.com", ...spec }),
  "cluster/identityProviderRefs": [{ kind: "OIDCConfig", name: "staff" }],
});
export const withIam = (spec = {}) => ({
  iam: eksa("AWSIamConfig", "staff", { awsRegion: "eu-central-1", backendMode: ["CRD"], ...spec }),
  "cluster/identityProviderRefs": [{ kind: "AWSIamConfig", name: "staff" }],
});

export const withProxy = (httpProxy = "http://proxy.example.com:3128") => ({
  "cluster/proxyConfiguration": { httpProxy, httpsProxy: "10.20.1.30:3128", noProxy: [".example.com"] },
  "dc/hookImagesURLPath": "https://images.example.com/hook",
});
export const withMirror = (spec = {}) => ({
  "cluster/registryMirrorConfiguration": { endpoint: "mirror.example.com", ...spec },
});
export const ON_BOTTLEROCKET = { ...upgradeTo("1.28"), "cp/osFamily": "bottlerocket", "web/osFamily": "bottlerocket" };

export function release(version) {
  const [imageRepository, etcdImage, corednsImage, kubeVipImage] = [
    "kubernetes",
    "etcd-io/etcd:v3.5.21",
    "coredns/coredns:v1.11.4",
    "kube-vip:v0.9.2",
  ].map((path) => `images.example.com/${path}`);
  return { version, imageRepository, etcdImage, corednsImage, kubeVipImage };
}

/** fleetwright.yaml for one target in a mode. */
export function inMode(mode, spec = {}, more = {}) {
  const tinkerbell = { mode, releases: ["v1.32.4", "v1.33.1"].map(release), ...more };
  return settings({ targets: [{ name: "default", providers: { tinkerbell } }], ...spec });
}
