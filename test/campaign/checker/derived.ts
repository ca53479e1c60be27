// Says which objects a file stands for when it is not applied as written, and the fields that they must have.
// The first object of each list is the root of its unit.

const EKSA_SYSTEM = "eksa-system";
const CAPI = "cluster.x-k8s.io/v1beta2";
const HIVE = "hive.openshift.io/v1";

function object(apiVersion, kind, [name, namespace], rest = {}) {
  return { apiVersion, kind, metadata: { name, namespace }, ...rest };
}

export function serverObjects(row) {
  const dhcp = { mac: row.mac, hostname: row.hostname, ip: { address: row.ip_address } };
  const bmc = `bmc-${row.hostname}`;
  return [
    object("tinkerbell.org/v1alpha1", "Hardware", [row.hostname, EKSA_SYSTEM], {
      spec: { disks: [{ device: row.disk }], interfaces: [{ dhcp }] },
    }),
    object("bmc.tinkerbell.org/v1alpha1", "Machine", [bmc, EKSA_SYSTEM], {
      spec: { connection: { host: row.bmc_ip } },
    }),
    object("v1", "Secret", [`${bmc}-auth`, EKSA_SYSTEM], { data: { password: btoa(row.bmc_password) } }),
  ];
}

export function tanzuObjects({ fullName, spec }) {
  const { clusterClass, version, variables, controlPlane, nodePools } = spec.topology;
  const machineDeployments = nodePools.map(({ info, spec: pool }) => ({ name: info.name, ...pool }));
  const topology = {
    classRef: { name: clusterClass },
    version,
    variables,
    controlPlane,
    workers: { machineDeployments },
  };
  return [object(CAPI, "Cluster", [fullName.name, fullName.provisionerName], { spec: { topology } })];
}

export function openshiftObjects({ metadata: { name }, baseDomain, compute }) {
  return [
    object(HIVE, "ClusterDeployment", [name, name], { spec: { baseDomain, preserveOnDelete: true } }),
    object(HIVE, "MachinePool", [`${name}-worker`, name], {
      spec: { clusterDeploymentRef: { name }, name: "worker", replicas: compute[0].replicas },
    }),
    object("v1", "Secret", [`${name}-install-config`, name]),
    object("v1", "Namespace", [name]),
  ];
}

/** The templates are left out, because their names depend on what is live. */
export function renderedObjects({ metadata: { name }, spec }, releases) {
  const { version } = releases.find((release) => release.version.startsWith(`v${spec.kubernetesVersion}.`));
  const { count, endpoint, certSans } = spec.controlPlaneConfiguration;
  const workers = (spec.workerNodeGroupConfigurations ?? []).map((group) =>
    object(CAPI, "MachineDeployment", [`${name}-${group.name}`, EKSA_SYSTEM], {
      spec: { clusterName: name, replicas: group.count, template: { spec: { version } } },
    }),
  );
  const kubeadmConfigSpec = { clusterConfiguration: { apiServer: { certSANs: certSans } } };
  return [
    object(CAPI, "Cluster", [name, EKSA_SYSTEM], {
      spec: { controlPlaneEndpoint: { host: endpoint.host }, controlPlaneRef: { kind: "KubeadmControlPlane", name } },
    }),
    object("infrastructure.cluster.x-k8s.io/v1beta1", "TinkerbellCluster", [name, EKSA_SYSTEM]),
    object("controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlane", [name, EKSA_SYSTEM], {
      spec: { replicas: count, version, kubeadmConfigSpec },
    }),
    ...workers,
  ];
}

/** The roles and bindings are left out, because their names hold a digest. */
export function operatorObjects(operator, mode) {
  const { namespace } = operator.metadata;
  const { deployments, permissions } = operator.spec.install.spec;
  const accounts = permissions.map((each) => object("v1", "ServiceAccount", [each.serviceAccountName, namespace]));
  if (mode !== "direct") return [operator, ...accounts];
  return [
    ...deployments.map(({ name, spec }) => object("apps/v1", "Deployment", [name, namespace], { spec })),
    ...accounts,
  ];
}
