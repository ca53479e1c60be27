// The manifests of Cluster API's items: classic clusters, also on Google Cloud, and a class with its clusters.

const CORE = "cluster.x-k8s.io/v1beta2";
const CONTROL = "controlplane.cluster.x-k8s.io/v1beta2";
const BOOTSTRAP = "bootstrap.cluster.x-k8s.io/v1beta2";
const INFRA = "infrastructure.cluster.x-k8s.io/v1beta1";

function object(apiVersion, kind, name, spec) {
  return { apiVersion, kind, metadata: { name, namespace: "clusters" }, spec };
}

function template(apiVersion, kind, name, spec) {
  return object(apiVersion, kind, name, { template: { spec } });
}

function refTo({ apiVersion, kind, metadata }) {
  return { apiGroup: apiVersion.split("/")[0], kind, name: metadata.name };
}

function templateRef({ apiVersion, kind, metadata }) {
  return { templateRef: { apiVersion, kind, name: metadata.name } };
}

function clusterObject({ name, endpoint, note }, spec) {
  const controlPlaneEndpoint = { host: `10.30.0.${endpoint}`, port: 6443 };
  const cluster = object(CORE, "Cluster", name, { controlPlaneEndpoint, ...spec });
  cluster.metadata.labels = { note: `n${note}` };
  return cluster;
}

const INFRASTRUCTURE = {
  classic: {
    cluster: (name) => object(INFRA, "DevCluster", name, { region: "west" }),
    machines: (name, size) => template(INFRA, "DevMachineTemplate", `${name}-r${size}`, { size }),
  },
  gcp: {
    cluster: (name) => object(INFRA, "GCPCluster", name, { project: "acme", region: "europe-west4" }),
    machines: (name, size) =>
      template(INFRA, "GCPMachineTemplate", `${name}-r${size}`, {
        instanceType: "n2-standard-4",
        image: `projects/acme/global/images/node-${size}`,
      }),
  },
};

export function classicCluster(item) {
  const { name, type, pools } = item;
  const version = `v1.33.${item.version}`;
  const infrastructure = INFRASTRUCTURE[type].cluster(name);
  const controlMachines = INFRASTRUCTURE[type].machines(`${name}-control`, item.template);
  const join = template(BOOTSTRAP, "KubeadmConfigTemplate", `${name}-join`, { verbosity: 1 });
  const controlPlane = object(CONTROL, "KubeadmControlPlane", name, {
    replicas: item.controlPlane,
    version,
    machineTemplate: { spec: { infrastructureRef: refTo(controlMachines) } },
    kubeadmConfigSpec: { verbosity: 1 },
  });

  function poolObjects(pool) {
    const machines = INFRASTRUCTURE[type].machines(`${name}-${pool.name}`, pool.template);
    const labels = { pool: pool.name };
    const bootstrap = { configRef: refTo(join) };
    const deployment = object(CORE, "MachineDeployment", `${name}-${pool.name}`, {
      clusterName: name,
      replicas: pool.replicas,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: { clusterName: name, version, bootstrap, infrastructureRef: refTo(machines) },
      },
    });
    return [deployment, machines];
  }

  return [
    clusterObject(item, { infrastructureRef: refTo(infrastructure), controlPlaneRef: refTo(controlPlane) }),
    infrastructure,
    controlPlane,
    controlMachines,
    ...(pools.length > 0 ? [join] : []),
    ...pools.flatMap(poolObjects),
  ];
}

/** A class whose one variable is patched into the machines of all its workers. */
function classObject(name, variable, { infrastructure, controlPlane, machines, join }) {
  const workerClasses = ["general", "large"];
  const { apiVersion, kind } = machines.general;
  const selector = { apiVersion, kind, matchResources: { machineDeploymentClass: { names: workerClasses } } };
  const jsonPatches = [{ op: "add", path: "/spec/template/spec/flavor", valueFrom: { variable } }];
  return object(CORE, "ClusterClass", name, {
    infrastructure: templateRef(infrastructure),
    controlPlane: { ...templateRef(controlPlane), machineInfrastructure: templateRef(machines.control) },
    workers: {
      machineDeployments: workerClasses.map((each) => ({
        class: each,
        bootstrap: templateRef(join),
        infrastructure: templateRef(machines[each]),
      })),
    },
    variables: [{ name: variable, required: true, schema: { openAPIV3Schema: { type: "string" } } }],
    patches: [{ name: "flavor", definitions: [{ selector, jsonPatches }] }],
  });
}

function classTemplates({ name, templates, verbosity }) {
  const machines = Object.entries(templates).map(([role, size]) => [
    role,
    INFRASTRUCTURE.classic.machines(`${name}-${role}`, size),
  ]);
  return {
    infrastructure: template(INFRA, "DevClusterTemplate", name, { region: "west" }),
    controlPlane: template(CONTROL, "KubeadmControlPlaneTemplate", name, { kubeadmConfigSpec: { verbosity: 1 } }),
    join: template(BOOTSTRAP, "KubeadmConfigTemplate", name, { verbosity }),
    machines: Object.fromEntries(machines),
  };
}

export function clusterClass(item) {
  const parts = classTemplates(item);
  const { infrastructure, controlPlane, join, machines } = parts;
  return [classObject(item.name, "flavor", parts), infrastructure, controlPlane, join, ...Object.values(machines)];
}

/** The copy of a class that a Tanzu Supervisor provides. */
export function referenceClass(item) {
  const copy = classObject(item.name, "vmClass", classTemplates(item));
  copy.metadata.annotations = { "fleetwright.dev/reference-only": "true" };
  return [copy];
}

export function topologyCluster(item) {
  const machineDeployments = item.pools.map((pool) => ({
    name: pool.name,
    class: pool.class,
    replicas: pool.replicas,
  }));
  const topology = {
    classRef: { name: "standard" },
    version: `v1.33.${item.version}`,
    controlPlane: { replicas: item.controlPlane },
    variables: [{ name: "flavor", value: `flavor-${item.variable}` }],
    ...(machineDeployments.length > 0 && { workers: { machineDeployments } }),
  };
  return [clusterObject(item, { topology })];
}

export function tanzuCluster({ name, version, controlPlane, variable, pools, note }) {
  const type = {
    kind: "TanzuKubernetesCluster",
    package: "vmware.tanzu.manage.v1alpha1.managementcluster.provisioner.tanzukubernetescluster",
    version: "v1alpha1",
  };
  const topology = {
    version: `v1.32.${version}+vmware.1-tkg.1`,
    clusterClass: "supervised",
    controlPlane: { replicas: controlPlane },
    variables: [{ name: "vmClass", value: `class-${variable}` }],
    nodePools: pools.map((pool) => ({
      info: { name: pool.name },
      spec: { class: pool.class, replicas: pool.replicas },
    })),
  };
  const fullName = { managementClusterName: "supervisor", provisionerName: "clusters", name };
  return [{ type, fullName, meta: { labels: { note: `n${note}` } }, spec: { topology } }];
}
