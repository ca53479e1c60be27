// The files of bare metal's items: an EKS Anywhere cluster with its configs, and the rows of hardware.csv.

export const FIRST_MINOR = 30;
export const NEWEST_VERSION = 5;

const KEY_BYTES = Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), Buffer.alloc(32, 1)]);
const CSV_HEADER = "hostname,mac,ip_address,bmc_ip,bmc_username,bmc_password,netmask,gateway,nameservers,labels,disk";

/** What rendered mode needs to know of each version. */
export const RELEASES = Array.from({ length: NEWEST_VERSION + 1 }, (_, version) => ({
  version: `v1.${FIRST_MINOR + version}.1`,
  imageRepository: "images.example.com/kubernetes",
  etcdImage: "images.example.com/etcd-io/etcd:v3.5.21",
  corednsImage: "images.example.com/coredns/coredns:v1.11.4",
  kubeVipImage: "images.example.com/kube-vip:v0.9.2",
}));

function object(kind, name, spec) {
  return { apiVersion: "anywhere.eks.amazonaws.com/v1alpha1", kind, metadata: { name, namespace: "clusters" }, spec };
}

function refTo({ kind, metadata }) {
  return { kind, name: metadata.name };
}

function machineConfig(name, role) {
  return object("TinkerbellMachineConfig", `${name}-${role}`, {
    hardwareSelector: { role },
    osFamily: "ubuntu",
    users: [{ name: "ops", sshAuthorizedKeys: [`ssh-ed25519 ${KEY_BYTES.toString("base64")}`] }],
  });
}

export function bareMetalCluster({ name, version, endpoint, pools, template, note }) {
  const kubernetesVersion = `1.${FIRST_MINOR + version}`;
  const datacenter = object("TinkerbellDatacenterConfig", name, {
    tinkerbellIP: "10.20.0.5",
    osImageURL: `https://images.example.com/ubuntu-${kubernetesVersion}.gz`,
  });
  const [control, worker] = [machineConfig(name, "control"), machineConfig(name, "worker")];
  const groups = pools.map((pool) => ({ name: pool.name, count: pool.replicas, machineGroupRef: refTo(worker) }));
  const cluster = object("Cluster", name, {
    kubernetesVersion,
    managementCluster: { name: "management" },
    datacenterRef: refTo(datacenter),
    clusterNetwork: {
      cniConfig: { cilium: {} },
      pods: { cidrBlocks: ["192.168.0.0/16"] },
      services: { cidrBlocks: ["10.96.0.0/12"] },
    },
    controlPlaneConfiguration: {
      count: 1,
      endpoint: { host: `10.20.1.${endpoint}` },
      machineGroupRef: refTo(control),
      certSans: [`api-${template}.example.com`],
    },
    ...(groups.length > 0 && { workerNodeGroupConfigurations: groups }),
  });
  cluster.metadata.labels = { note: `n${note}` };
  return [cluster, datacenter, control, ...(groups.length > 0 ? [worker] : [])];
}

function rowOf({ name, mac, address, bmc, role, disk, password }) {
  const identity = [name, `02:00:00:20:00:${mac.toString(16).padStart(2, "0")}`, `10.20.2.${address}`];
  const login = [`10.21.0.${bmc}`, "provision", `pass-word-${password}`];
  return [...identity, ...login, "255.255.0.0", "10.20.0.1", "10.20.0.53", `role=${role}`, disk].join(",");
}

export function hardwareCsv(servers) {
  return `${[CSV_HEADER, ...servers.map(rowOf)].join("\n")}\n`;
}
