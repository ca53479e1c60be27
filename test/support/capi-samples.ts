// Valid Cluster API objects that use most of their fields, in both API versions. Mutations start from these.

import { convert, plain } from "../../src/providers/cluster-api/shape.ts";
import { edited } from "./editing.ts";
import { INFRA } from "./objects.ts";

const CORE = "cluster.x-k8s.io";
const [BOOTSTRAP, CONTROL, ADDONS] = ["bootstrap", "controlplane", "addons"].map((name) => `${name}.${CORE}`);
const VERSION = "v1.33.1";

const make = (group, kind, name, spec) => ({
  apiVersion: `${group}/v1beta1`,
  kind,
  metadata: { name },
  spec,
});
const ref = (group, kind, name) => ({ apiVersion: `${group}/v1beta1`, kind, name });
const MACHINES = ref(INFRA, "DevMachineTemplate", "machines");
const JOIN = ref(BOOTSTRAP, "KubeadmConfigTemplate", "join");
const META = { labels: { tier: "web" }, annotations: { "example.com/owner": "shop" } };
const TIMEOUTS = { nodeDrainTimeout: "10m", nodeDeletionTimeout: "30s" };
const TAINTS = [{ key: "example.com/gpu", value: "yes", effect: "NoSchedule", propagation: "Always" }];
const GATES = [{ conditionType: "example.com/Ready", polarity: "Positive" }];
const SECRET = { secret: { name: "files", key: "one" } };
const STRATEGY = {
  type: "RollingUpdate",
  rollingUpdate: { maxSurge: "25%", maxUnavailable: 0, deletePolicy: "Oldest" },
  remediation: { maxInFlight: "20%" },
};
const CHECKS = {
  nodeStartupTimeout: "10m",
  maxUnhealthy: "40%",
  unhealthyConditions: [{ type: "Ready", status: "Unknown", timeout: "5m" }],
};
const BOUNDS = {
  [`${CORE}/cluster-api-autoscaler-node-group-min-size`]: "1",
  [`${CORE}/cluster-api-autoscaler-node-group-max-size`]: "5",
};
const NODE = {
  criSocket: "unix:///run/containerd/containerd.sock",
  kubeletExtraArgs: { "max-pods": "80", "node-labels": "tier=web", "kube-reserved": "cpu=100m,memory=1Gi" },
  taints: [{ key: "example.com/new", effect: "NoSchedule" }],
};
const WORKER_CONFIG = {
  joinConfiguration: { nodeRegistration: NODE, discovery: { timeout: "5m" } },
  files: [
    { path: "/etc/motd", content: "hello", owner: "root:root", permissions: "0644" },
    { path: "/etc/key", contentFrom: SECRET, encoding: "gzip" },
  ],
  users: [
    { name: "ops", passwdFrom: SECRET, sshAuthorizedKeys: ["ssh-ed25519 AAAA"] },
    { name: "old", passwd: "x", inactive: true },
  ],
  diskSetup: {
    partitions: [{ device: "/dev/sdb", layout: true, tableType: "mbr" }],
    filesystems: [{ device: "/dev/sdb1", filesystem: "ext4", label: "data", partition: "auto" }],
  },
  mounts: [["LABEL=data", "/data"]],
  ntp: { enabled: true, servers: ["ntp.example.com"] },
  bootCommands: ["true"],
};
const IGNITION_CONFIG = {
  format: "ignition",
  ignition: { containerLinuxConfig: { additionalConfig: "systemd: {}", strict: true } },
  files: [{ path: "/etc/motd", content: "aGk=", encoding: "base64" }],
  users: [{ name: "core", inactive: false }],
  diskSetup: {
    partitions: [{ device: "/dev/sdb", layout: true, tableType: "gpt" }],
    filesystems: [{ device: "/dev/sdb1", filesystem: "ext4", label: "data" }],
  },
  joinConfiguration: {
    discovery: { file: { kubeConfigPath: "/etc/join", kubeConfig: { user: { exec: { command: "login" } } } } },
  },
};
const CONTROL_PLANE = {
  kubeadmConfigSpec: {
    clusterConfiguration: {
      apiServer: {
        certSANs: ["api.example.com"],
        extraArgs: { v: "2" },
        extraVolumes: [{ name: "audit", hostPath: "/var/audit", mountPath: "/audit" }],
        timeoutForControlPlane: "5m",
      },
      scheduler: { extraEnvs: [{ name: "ZONE", value: "a" }] },
      dns: { imageTag: "v1.11.3" },
      etcd: { local: { imageTag: "3.5.21-0", dataDir: "/var/etcd" } },
      certificatesDir: "/etc/pki",
      certificateValidityPeriodDays: 90,
      caCertificateValidityPeriodDays: 1000,
    },
    initConfiguration: {
      nodeRegistration: { imagePullPolicy: "IfNotPresent" },
      bootstrapTokens: [{ token: "abcdef.0123456789abcdef", ttl: "1h" }],
      localAPIEndpoint: { bindPort: 6443 },
    },
    preKubeadmCommands: ["swapoff -a"],
    format: "cloud-config",
  },
  rolloutStrategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 0 } },
  rolloutBefore: { certificatesExpiryDays: 21 },
  remediationStrategy: { maxRetry: 3, retryPeriod: "2m" },
  machineNamingStrategy: { template: "{{ .kubeadmControlPlane.name }}-{{ .random }}" },
};
const EXTERNAL_ETCD = { endpoints: ["https://etcd.example.com"], caFile: "/ca", certFile: "/crt", keyFile: "/key" };

const variable = (name, openAPIV3Schema, required = false) => ({ name, required, schema: { openAPIV3Schema } });
const VARIABLES = [
  variable("site", { type: "string", enum: ["ams", "lis"], example: "ams", maxLength: 8, pattern: "^[a-z]+$" }, true),
  variable("maxPods", { type: "integer", minimum: 10, maximum: 250, default: 110, "x-metadata": META }),
  variable("logs", {
    type: "object",
    required: ["folder"],
    properties: { folder: { type: "string", minLength: 1 }, days: { type: "integer", default: 7, maximum: 90 } },
    "x-kubernetes-validations": [{ rule: "self.days > 1", message: "keep logs for longer" }],
  }),
  variable("zones", { type: "array", maxItems: 3, items: { type: "string" }, default: ["a"] }),
  variable("tags", { type: "object", additionalProperties: { type: "string" }, example: { team: "shop" } }),
];
const patchOf = ({ apiVersion, kind }, matchResources, ...jsonPatches) => ({
  selector: { apiVersion, kind, matchResources },
  jsonPatches,
});
const add = (path, source) => ({ op: "add", path: `/spec/template/spec/${path}`, ...source });
const CP_TEMPLATE = ref(CONTROL, "KubeadmControlPlaneTemplate", "cp");
const INFRA_TEMPLATE = ref(INFRA, "DevClusterTemplate", "infra");
const COMMANDS = `{{- range $i, $zone := .zones }}
- echo {{ $zone | upper | quote }} {{ printf "%d" (add $i 1) }}
{{- else }}[]{{/* no zones */}}{{ end }}`;
const PATCHES = [
  {
    name: "workers",
    enabledIf: '{{ if eq .site "ams" }}true{{ else }}false{{ end }}',
    definitions: [
      patchOf(
        JOIN,
        { machineDeploymentClass: { names: ["gen*"] }, machinePoolClass: { names: ["burst"] } },
        add("preKubeadmCommands", { valueFrom: { template: COMMANDS } }),
        add("bootCommands/0", { valueFrom: { variable: "logs.folder" } }),
        { op: "remove", path: "/spec/template/spec/ntp" },
      ),
    ],
  },
  {
    name: "control-plane",
    definitions: [
      patchOf(
        CP_TEMPLATE,
        { controlPlane: true },
        add("kubeadmConfigSpec/preKubeadmCommands/-", { valueFrom: { variable: "builtin.cluster.name" } }),
      ),
      patchOf(INFRA_TEMPLATE, { infrastructureCluster: true }, add("backend", { value: { inMemory: {} } })),
    ],
  },
  { name: "extension", external: { generateExtension: "patch.example", settings: { mode: "fast" } } },
];
const WORKER_TEMPLATES = { metadata: META, bootstrap: { ref: JOIN }, infrastructure: { ref: MACHINES } };
const NETWORK = {
  pods: { cidrBlocks: ["10.40.0.0/16"] },
  services: { cidrBlocks: ["10.96.0.0/16"] },
  serviceDomain: "cluster.local",
};
const MACHINE = { clusterName: "shop", version: VERSION, infrastructureRef: MACHINES, ...TIMEOUTS };

const OLD = {
  "cluster.yaml": make(CORE, "Cluster", "shop", {
    paused: true,
    clusterNetwork: { ...NETWORK, apiServerPort: 6443 },
    controlPlaneEndpoint: { host: "shop.example.com", port: 6443 },
    controlPlaneRef: ref(CONTROL, "KubeadmControlPlane", "shop"),
    infrastructureRef: ref(INFRA, "DevCluster", "shop"),
    availabilityGates: GATES,
  }),
  "cp.yaml": make(CONTROL, "KubeadmControlPlane", "shop", {
    ...CONTROL_PLANE,
    replicas: 3,
    version: VERSION,
    machineTemplate: { metadata: META, infrastructureRef: MACHINES, taints: TAINTS, ...TIMEOUTS },
  }),
  "external.yaml": make(CONTROL, "KubeadmControlPlane", "external", {
    replicas: 2,
    version: VERSION,
    machineTemplate: { infrastructureRef: MACHINES },
    kubeadmConfigSpec: { clusterConfiguration: { etcd: { external: EXTERNAL_ETCD } } },
  }),
  "md.yaml": make(CORE, "MachineDeployment", "web", {
    clusterName: "shop",
    selector: { matchLabels: { tier: "web" }, matchExpressions: [{ key: "old", operator: "NotIn", values: ["y"] }] },
    strategy: STRATEGY,
    minReadySeconds: 5,
    machineNamingStrategy: { template: "{{ .cluster.name }}-{{ .machineSet.name }}-{{ .random }}" },
    template: {
      metadata: META,
      spec: { ...MACHINE, bootstrap: { configRef: JOIN }, failureDomain: "a", taints: TAINTS, readinessGates: GATES },
    },
  }),
  "mp.yaml": make(CORE, "MachinePool", "burst", {
    clusterName: "shop",
    replicas: 2,
    failureDomains: ["a", "b"],
    template: { metadata: META, spec: { ...MACHINE, bootstrap: { dataSecretName: "boot" } } },
  }),
  "mhc.yaml": make(CORE, "MachineHealthCheck", "web", {
    ...CHECKS,
    clusterName: "shop",
    selector: { matchLabels: { tier: "web", [`${CORE}/cluster-name`]: "shop" } },
    unhealthyRange: "[1-3]",
    unhealthyMachineConditions: [{ type: "NodeReady", status: "False", timeout: "5m" }],
    remediationTemplate: ref(INFRA, "RebootTemplate", "reboot"),
  }),
  "join.yaml": make(BOOTSTRAP, "KubeadmConfigTemplate", "join", { template: { metadata: META, spec: WORKER_CONFIG } }),
  "config.yaml": make(BOOTSTRAP, "KubeadmConfig", "flatcar", IGNITION_CONFIG),
  "set.yaml": make(ADDONS, "ClusterResourceSet", "cni", {
    clusterSelector: { matchLabels: { cni: "default" }, matchExpressions: [{ key: "tier", operator: "Exists" }] },
    resources: [{ kind: "ConfigMap", name: "cni" }],
    strategy: "Reconcile",
  }),
  "cp-template.yaml": make(CONTROL, "KubeadmControlPlaneTemplate", "cp", {
    template: { metadata: META, spec: { ...CONTROL_PLANE, machineTemplate: TIMEOUTS } },
  }),
  "class.yaml": make(CORE, "ClusterClass", "standard", {
    kubernetesVersions: ["v1.32.4", VERSION, "v1.34.0"],
    infrastructure: { ref: INFRA_TEMPLATE },
    infrastructureNamingStrategy: { template: "{{ .cluster.name }}-{{ .random }}" },
    controlPlane: { ref: CP_TEMPLATE, machineInfrastructure: { ref: MACHINES }, machineHealthCheck: CHECKS },
    workers: {
      machineDeployments: [
        {
          class: "general",
          template: WORKER_TEMPLATES,
          namingStrategy: { template: "{{ .cluster.name }}-{{ .machineDeployment.topologyName }}" },
          machineHealthCheck: CHECKS,
          strategy: STRATEGY,
          taints: TAINTS,
        },
      ],
      machinePools: [
        { class: "burst", template: WORKER_TEMPLATES, namingStrategy: { template: "{{ .machinePool.topologyName }}" } },
      ],
    },
    variables: VARIABLES,
    patches: PATCHES,
  }),
  "topology.yaml": make(CORE, "Cluster", "store", {
    paused: true,
    clusterNetwork: NETWORK,
    topology: {
      class: "standard",
      version: VERSION,
      controlPlane: { replicas: 3, metadata: META, machineHealthCheck: { enable: true }, ...TIMEOUTS },
      workers: {
        machineDeployments: [
          {
            name: "web",
            class: "general",
            replicas: 2,
            strategy: STRATEGY,
            machineHealthCheck: CHECKS,
            variables: { overrides: [{ name: "maxPods", value: 50 }] },
          },
          { name: "scaled", class: "general", metadata: { annotations: BOUNDS }, taints: TAINTS },
        ],
        machinePools: [{ name: "spot", class: "burst", replicas: 1, failureDomains: ["a"] }],
      },
      variables: [
        { name: "site", value: "ams" },
        { name: "logs", value: { folder: "/var/log", days: 30 } },
        { name: "zones", value: ["a", "b"] },
      ],
    },
  }),
};

OLD["md.yaml"].metadata.annotations = {
  ...BOUNDS,
  [`machineset.${CORE}/skip-preflight-checks`]: "KubeadmVersionSkew, All",
};
OLD["topology.yaml"].metadata.annotations = { [`topology.${CORE}/upgrade-concurrency`]: "2" };

function inNewVersion(object) {
  const text = JSON.stringify({ ...object, spec: plain(convert(object).spec) });
  return JSON.parse(text.replaceAll("/v1beta1", "/v1beta2"));
}

const JOIN_TIMEOUT = "kubeadmConfigSpec/joinConfiguration/timeouts/controlPlaneComponentHealthCheckSeconds";
const NEW = edited(Object.fromEntries(Object.entries(OLD).map(([file, object]) => [file, inNewVersion(object)])), {
  [`cp/${JOIN_TIMEOUT}`]: 300,
  [`cp-template/template/spec/${JOIN_TIMEOUT}`]: 300,
  "join/template/spec/diskSetup/partitions/1": {
    device: "/dev/sdc",
    diskLayout: [{ percentage: 60, partitionType: "Linux" }, { percentage: 40 }],
  },
});

/** By API version, one object a file. They name no namespace, and share no part with each other. */
export const SAMPLES = JSON.parse(JSON.stringify({ v1beta1: OLD, v1beta2: NEW }));

/** A real Cluster API checks a cluster's variables only once all templates of its class exist. */
export const INFRASTRUCTURE_TEMPLATES = [INFRA_TEMPLATE, MACHINES].map(({ kind, name }) => ({
  apiVersion: `${INFRA}/v1beta2`,
  kind,
  metadata: { name },
  spec: { template: { spec: { backend: { inMemory: {} } } } },
}));

/** The samples of one API version, with the objects that they refer to. */
export function completed(samples) {
  const { apiVersion } = samples["cluster.yaml"];
  const infrastructure = {
    apiVersion: apiVersion.replace(CORE, INFRA),
    kind: "DevCluster",
    metadata: { name: "shop" },
  };
  const network = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "cni" } };
  return { ...samples, "others.yaml": [...INFRASTRUCTURE_TEMPLATES, infrastructure, network] };
}
