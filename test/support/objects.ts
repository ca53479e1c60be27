// Small manifests and CSV rows that many tests share.

const metadata = (name, namespace) => ({ name, ...(namespace && { namespace }) });

/** Gives each object a file of its name. */
export function asFiles(objects) {
  return Object.fromEntries(Object.entries(objects).map(([name, object]) => [`${name}.yaml`, object]));
}

export function settings(spec, name = "default") {
  return { "fleetwright.yaml": { apiVersion: "fleetwright.dev/v1", kind: "Fleet", metadata: { name }, spec } };
}

export function namespace(name) {
  return { apiVersion: "v1", kind: "Namespace", metadata: { name } };
}

export function configMap(name, ns, data = { mode: "a" }) {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: metadata(name, ns), data };
}

export function volumeClaim(name, ns) {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  return { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: metadata(name, ns), spec };
}

export function secret(name, ns, stringData) {
  return { apiVersion: "v1", kind: "Secret", metadata: metadata(name, ns), stringData };
}

export function deployment(name, ns, container = {}, spec = {}) {
  const containers = [{ name: "main", image: "images.example.com/web:1", ...container }];
  const template = { metadata: { labels: { app: name } }, spec: { containers } };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: metadata(name, ns),
    spec: { selector: { matchLabels: { app: name } }, template, ...spec },
  };
}

export function annotated(object, annotations) {
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export function custom(apiVersion, kind, [name, ns], spec = {}) {
  return { apiVersion, kind, metadata: metadata(name, ns), spec };
}

/** Without `spec`, a CRD that takes anything. */
export function crd(
  group,
  kind,
  { versions = ["v1"], scope = "Namespaced", plural = `${kind.toLowerCase()}s`, spec } = {},
) {
  const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const openAPIV3Schema = { type: "object", properties: { spec: spec ?? open, status: open } };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        schema: { openAPIV3Schema },
        subresources: { status: {} },
      })),
    },
  };
}

export const CAPI = "cluster.x-k8s.io/v1beta2";
export const INFRA = "infrastructure.cluster.x-k8s.io";

export function refTo({ apiVersion, kind, metadata }) {
  return { apiVersion, kind, name: metadata.name };
}

/** A variable of a ClusterClass. */
export function classVariable(name, required, openAPIV3Schema) {
  return { name, required, schema: { openAPIV3Schema } };
}

/** Stand-ins for Cluster API's CRDs. */
export const CAPI_CRDS = [
  crd("cluster.x-k8s.io", "Cluster", { versions: ["v1beta2"] }),
  crd("cluster.x-k8s.io", "MachineDeployment", { versions: ["v1beta2"] }),
  crd("cluster.x-k8s.io", "MachineSet", { versions: ["v1beta2"] }),
  crd(INFRA, "DevCluster"),
  crd(INFRA, "DevMachineTemplate"),
];

/** A small Cluster API cluster: the Cluster, its infrastructure, workers and their template. */
export function capiCluster(name, ns, { template = `${name}-machines`, version = "v1.33.1" } = {}) {
  const ref = (kind, target) => ({ apiGroup: INFRA, kind, name: target });
  const machine = {
    clusterName: name,
    version,
    bootstrap: { dataSecretName: "boot" },
    infrastructureRef: ref("DevMachineTemplate", template),
  };
  return [
    custom(CAPI, "Cluster", [name, ns], { infrastructureRef: ref("DevCluster", `${name}-infra`) }),
    custom(`${INFRA}/v1`, "DevCluster", [`${name}-infra`, ns]),
    custom(CAPI, "MachineDeployment", [`${name}-workers`, ns], {
      clusterName: name,
      replicas: 2,
      selector: {},
      template: { spec: machine },
    }),
    custom(`${INFRA}/v1`, "DevMachineTemplate", [template, ns]),
  ];
}

export const CSV_HEADER =
  "hostname,bmc_ip,bmc_username,bmc_password,mac,ip_address,netmask,gateway,nameservers,labels,disk,vlan_id";

/** The row of server `number`, with some cells changed. */
export function row(number, changes = {}) {
  const cells = {
    hostname: `node-${number}`,
    bmc_ip: `10.20.8.${number}`,
    bmc_username: "provision",
    bmc_password: `pass-word-${number}`,
    mac: `02:00:00:20:0a:${String(number).padStart(2, "0")}`,
    ip_address: `10.20.0.${number + 10}`,
    netmask: "255.255.255.0",
    gateway: "10.20.0.1",
    nameservers: "10.20.1.53|10.20.2.53",
    labels: "type=worker",
    disk: "/dev/sda",
    vlan_id: "120",
  };
  return Object.values({ ...cells, ...changes }).join(",");
}

export function csv(...rows) {
  return `${[CSV_HEADER, ...rows].join("\n")}\n`;
}
