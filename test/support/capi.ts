// Two small Cluster API repositories, one object a file: a classic cluster in v1beta1, and a class with clusters in v1beta2.

import { asFiles, classVariable, custom, INFRA, namespace, refTo } from "./objects.ts";

const [CORE, BOOTSTRAP, CONTROL] = ["", "bootstrap.", "controlplane."].map((prefix) => `${prefix}cluster.x-k8s.io`);
const make = (version) => (group, kind, name, spec) => custom(`${group}/${version}`, kind, [name, "retail"], spec);

function classic() {
  const old = make("v1beta1");
  const infra = old(INFRA, "DevCluster", "shop", {});
  const machines = old(INFRA, "DevMachineTemplate", "small", { template: { spec: { size: 1 } } });
  const join = old(BOOTSTRAP, "KubeadmConfigTemplate", "join", {
    template: { spec: { joinConfiguration: { nodeRegistration: { kubeletExtraArgs: { b: "2", a: "1" } } } } },
  });
  const cp = old(CONTROL, "KubeadmControlPlane", "shop", {
    replicas: 3,
    version: "v1.32.4",
    machineTemplate: { infrastructureRef: refTo(machines), nodeDrainTimeout: "10m" },
    kubeadmConfigSpec: { clusterConfiguration: { dns: { imageTag: "v1.11.3" }, apiServer: { extraArgs: { a: "1" } } } },
  });
  const machine = {
    clusterName: "shop",
    version: "v1.32.4",
    bootstrap: { configRef: refTo(join) },
    infrastructureRef: refTo(machines),
  };
  return asFiles({
    namespace: namespace("retail"),
    infra,
    machines,
    join,
    cp,
    cluster: old(CORE, "Cluster", "shop", {
      clusterNetwork: { pods: { cidrBlocks: ["10.40.0.0/16"] }, services: { cidrBlocks: ["10.41.0.0/20"] } },
      infrastructureRef: refTo(infra),
      controlPlaneRef: refTo(cp),
    }),
    md: old(CORE, "MachineDeployment", "web", {
      clusterName: "shop",
      replicas: 4,
      selector: { matchLabels: { pool: "web" } },
      strategy: { type: "RollingUpdate", rollingUpdate: { deletePolicy: "Oldest" } },
      template: { metadata: { labels: { pool: "web" } }, spec: machine },
    }),
    mhc: old(CORE, "MachineHealthCheck", "web", {
      clusterName: "shop",
      selector: { matchLabels: { pool: "web" } },
      nodeStartupTimeout: "15m",
      maxUnhealthy: "40%",
    }),
  });
}

function topology() {
  const next = make("v1beta2");
  const template = (group, kind, name, spec = {}) => next(group, kind, name, { template: { spec } });
  const infra = template(INFRA, "DevClusterTemplate", "infra");
  const cp = template(CONTROL, "KubeadmControlPlaneTemplate", "cp", { kubeadmConfigSpec: { verbosity: 1 } });
  const [small, large] = ["small", "large"].map((name) => template(INFRA, "DevMachineTemplate", name, { size: name }));
  const join = template(BOOTSTRAP, "KubeadmConfigTemplate", "join", { verbosity: 1 });
  const holder = (object) => ({ templateRef: refTo(object) });
  const selector = {
    apiVersion: join.apiVersion,
    kind: join.kind,
    matchResources: { machineDeploymentClass: { names: ["gen*"] } },
  };
  const cluster = (name) =>
    next(CORE, "Cluster", name, {
      topology: {
        classRef: { name: "standard" },
        version: "v1.32.4",
        controlPlane: { replicas: 3 },
        variables: [{ name: "site", value: "ams" }],
        workers: {
          machineDeployments: [
            { name: "web", class: "general", replicas: 4 },
            { name: "gpu", class: "large", replicas: 2 },
          ],
        },
      },
    });
  return asFiles({
    namespace: namespace("retail"),
    infra,
    cp,
    small,
    large,
    join,
    cluster: cluster("shop"),
    other: cluster("lab"),
    class: next(CORE, "ClusterClass", "standard", {
      infrastructure: holder(infra),
      controlPlane: { ...holder(cp), machineInfrastructure: holder(small) },
      workers: {
        machineDeployments: [
          {
            class: "general",
            bootstrap: holder(join),
            infrastructure: holder(small),
            healthCheck: { checks: { nodeStartupTimeoutSeconds: 600 } },
          },
          { class: "large", bootstrap: holder(join), infrastructure: holder(large) },
        ],
      },
      variables: [
        classVariable("site", true, { type: "string", "x-kubernetes-validations": [{ rule: "self == oldSelf" }] }),
        classVariable("maxPods", true, { type: "integer", maximum: 250, default: 110 }),
        classVariable("ports", false, {
          type: "object",
          properties: { first: { type: "integer", default: 1 }, last: { type: "integer" } },
          "x-kubernetes-validations": [{ rule: "self.first <= self.last" }],
        }),
      ],
      patches: [
        {
          name: "density",
          definitions: [
            {
              selector,
              jsonPatches: [{ op: "add", path: "/spec/template/spec/verbosity", valueFrom: { variable: "maxPods" } }],
            },
          ],
        },
      ],
    }),
  });
}

export const CLASSIC = classic();
export const TOPOLOGY = topology();

const shortRef = (apiGroup, kind, name) => ({ apiGroup, kind, name });

/** The edits that convert the classic cluster to v1beta2. */
export const TO_V1BETA2 = {
  ...Object.fromEntries(
    [
      ["cluster", CORE],
      ["md", CORE],
      ["mhc", CORE],
      ["cp", CONTROL],
      ["join", BOOTSTRAP],
    ].map(([file, group]) => [`${file}/apiVersion`, `${group}/v1beta2`]),
  ),
  "cluster/infrastructureRef": shortRef(INFRA, "DevCluster", "shop"),
  "cluster/controlPlaneRef": shortRef(CONTROL, "KubeadmControlPlane", "shop"),
  "cp/machineTemplate": {
    spec: {
      infrastructureRef: shortRef(INFRA, "DevMachineTemplate", "small"),
      deletion: { nodeDrainTimeoutSeconds: 600 },
    },
  },
  "cp/kubeadmConfigSpec/clusterConfiguration/apiServer/extraArgs": [{ name: "a", value: "1" }],
  "join/template/spec/joinConfiguration/nodeRegistration/kubeletExtraArgs": [
    { name: "a", value: "1" },
    { name: "b", value: "2" },
  ],
  "md/strategy": undefined,
  "md/rollout": { strategy: { type: "RollingUpdate" } },
  "md/deletion": { order: "Oldest" },
  "md/template/spec/bootstrap/configRef": shortRef(BOOTSTRAP, "KubeadmConfigTemplate", "join"),
  "md/template/spec/infrastructureRef": shortRef(INFRA, "DevMachineTemplate", "small"),
  "mhc/nodeStartupTimeout": undefined,
  "mhc/maxUnhealthy": undefined,
  "mhc/checks": { nodeStartupTimeoutSeconds: 900 },
  "mhc/remediation": { triggerIf: { unhealthyLessThanOrEqualTo: "40%" } },
};
