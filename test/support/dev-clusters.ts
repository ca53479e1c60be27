// Small clusters that real Cluster API can build, on the in-memory machines of its test provider. One object a file.

import { asFiles, classVariable, custom, INFRA, namespace, refTo } from "./objects.ts";

const CORE = "cluster.x-k8s.io";
const BOOTSTRAP = `bootstrap.${CORE}`;
const CONTROL = `controlplane.${CORE}`;
const VERSION = "v1.33.1";
const NETWORK = { pods: { cidrBlocks: ["10.40.0.0/16"] } };

/** Arguments in the given order: a map in v1beta1, and a list in v1beta2. */
export function argumentsIn(api, values) {
  return api === "v1beta1" ? values : Object.entries(values).map(([name, value]) => ({ name, value }));
}

/** What both kinds of cluster are made of. The arguments are not in the order of their names, on purpose. */
function partsIn(ns, api) {
  const make = (group, kind, name, spec) => custom(`${group}/${api}`, kind, [name, ns], spec);
  const template = (group, kind, name, spec) => make(group, kind, name, { template: { spec } });
  const atOnce = () => ({ provisioning: { startupDuration: "1s" } });
  const machines = (name) =>
    template(INFRA, "DevMachineTemplate", name, {
      backend: { inMemory: { vm: atOnce(), node: atOnce(), apiServer: atOnce(), etcd: atOnce() } },
    });
  const kubeletExtraArgs = argumentsIn(api, { "max-pods": "80", "event-burst": "20" });
  const extraArgs = argumentsIn(api, { v: "2", "audit-log-maxage": "7" });
  return {
    make,
    template,
    kubeadmConfigSpec: { clusterConfiguration: { apiServer: { extraArgs } } },
    objects: {
      namespace: namespace(ns),
      masters: machines("masters"),
      workers: machines("workers"),
      join: template(BOOTSTRAP, "KubeadmConfigTemplate", "join", {
        joinConfiguration: { nodeRegistration: { kubeletExtraArgs } },
      }),
    },
  };
}

/** The cluster `shop`, with one machine in its control plane and one in its pool `web`. */
export function plainCluster(ns, api = "v1beta2") {
  const { make, kubeadmConfigSpec, objects } = partsIn(ns, api);
  const isOld = api === "v1beta1";
  const to = (object) =>
    isOld
      ? refTo(object)
      : { apiGroup: object.apiVersion.split("/")[0], kind: object.kind, name: object.metadata.name };
  const infra = make(INFRA, "DevCluster", "shop", { backend: { inMemory: {} } });
  // The test provider crashes on a DevCluster that has no annotations.
  infra.metadata.annotations = { "example.com/purpose": "test" };
  const machine = { infrastructureRef: to(objects.masters) };
  const cp = make(CONTROL, "KubeadmControlPlane", "shop", {
    replicas: 1,
    version: VERSION,
    machineTemplate: isOld ? machine : { spec: machine },
    kubeadmConfigSpec,
  });
  const md = make(CORE, "MachineDeployment", "web", {
    clusterName: "shop",
    replicas: 1,
    selector: { matchLabels: { pool: "web" } },
    template: {
      metadata: { labels: { pool: "web" } },
      spec: {
        clusterName: "shop",
        version: VERSION,
        bootstrap: { configRef: to(objects.join) },
        infrastructureRef: to(objects.workers),
      },
    },
  });
  const cluster = make(CORE, "Cluster", "shop", {
    clusterNetwork: NETWORK,
    controlPlaneRef: to(cp),
    infrastructureRef: to(infra),
  });
  return asFiles({ ...objects, infra, cp, md, cluster });
}

/** A patch that sets one field of the workers' bootstrap template. `source` is its `value` or `valueFrom`. */
export function workerPatch(name, field, source, api = "v1beta2") {
  const selector = {
    apiVersion: `${BOOTSTRAP}/${api}`,
    kind: "KubeadmConfigTemplate",
    matchResources: { machineDeploymentClass: { names: ["general*"] } },
  };
  const jsonPatches = [{ op: "add", path: `/spec/template/spec/${field}`, ...source }];
  return { name, definitions: [{ selector, jsonPatches }] };
}

export function variable(name, openAPIV3Schema) {
  return classVariable(name, false, openAPIV3Schema);
}

/** The same cluster, made from the class `standard`. A patch reads `greeting` and `logs`, and none reads `owner`. */
export function topologyCluster(ns, api = "v1beta2") {
  const { make, template, kubeadmConfigSpec, objects } = partsIn(ns, api);
  const isOld = api === "v1beta1";
  const holder = (object) => ({ [isOld ? "ref" : "templateRef"]: refTo(object) });
  const infra = template(INFRA, "DevClusterTemplate", "infra", { backend: { inMemory: {} } });
  const cp = template(CONTROL, "KubeadmControlPlaneTemplate", "cp", { kubeadmConfigSpec });
  const worker = { bootstrap: holder(objects.join), infrastructure: holder(objects.workers) };
  const commands = "- echo {{ .greeting }} {{ .logs.folder }} {{ .logs.days }}";
  const clusterClass = make(CORE, "ClusterClass", "standard", {
    infrastructure: holder(infra),
    controlPlane: { ...holder(cp), machineInfrastructure: holder(objects.masters) },
    workers: { machineDeployments: [{ class: "general", ...(isOld ? { template: worker } : worker) }] },
    variables: [
      variable("greeting", { type: "string", default: "hello" }),
      variable("logs", {
        type: "object",
        properties: { folder: { type: "string" }, days: { type: "integer", default: 7 } },
      }),
      variable("owner", { type: "string" }),
    ],
    patches: [workerPatch("greet", "preKubeadmCommands", { valueFrom: { template: commands } }, api)],
  });
  const cluster = make(CORE, "Cluster", "shop", {
    clusterNetwork: NETWORK,
    topology: {
      ...(isOld ? { class: "standard" } : { classRef: { name: "standard" } }),
      version: VERSION,
      controlPlane: { replicas: 1 },
      workers: { machineDeployments: [{ name: "web", class: "general", replicas: 1 }] },
      variables: [{ name: "logs", value: { folder: "/var/log" } }],
    },
  });
  return asFiles({ ...objects, infra, cp, class: clusterClass, cluster });
}
