// Builds the fleet of a history's first commit from its setup, and the new items that later steps add.

export const CLUSTER_TYPES = ["classic", "gcp", "topology", "tanzu", "bareMetal", "openshift"];

const IGNORED = [
  { objects: "Route.net.example.com/*", fields: ["/spec/rules/*/weight"] },
  { objects: "Deployment.apps/apps/*", fields: ["/spec/template/spec/containers/*/image"] },
  { objects: "Cluster.cluster.x-k8s.io/*", fields: ["/spec/topology/workers/machineDeployments/*/replicas"] },
  { objects: "Cluster.anywhere.eks.amazonaws.com/*", fields: ["/spec/workerNodeGroupConfigurations/*/count"] },
  { objects: "MachineDeployment.cluster.x-k8s.io/*", fields: ["/spec/replicas"] },
];

export function newPool(name, replicas, workerClass = "general") {
  return { name, replicas, class: workerClass, template: 1 };
}

/** `number` makes its name and its endpoint. */
export function newCluster(type, number) {
  const name = `${type.toLowerCase()}-${number}`;
  const pools = type === "openshift" ? [newPool("worker", 3)] : [newPool("web", 2), newPool("batch", 1, "large")];
  const versions = { version: 1, template: 1, variable: 1, note: 1 };
  return { type, name, file: name, endpoint: number, controlPlane: 3, pools, ...versions };
}

export function newServer(number, role) {
  const addresses = { mac: number, address: number, bmc: number };
  return {
    type: "server",
    name: `node-${number}`,
    file: "hardware",
    role,
    disk: "/dev/sda",
    password: 1,
    ...addresses,
  };
}

export function newConfigMap(number) {
  return { type: "configMap", name: `config-${number}`, file: "settings", value: 1 };
}

export function newWorkload(number, uses) {
  const containers = [
    { name: "main", tag: 1 },
    { name: "proxy", tag: 1 },
  ];
  return { type: "workload", name: `app-${number}`, file: `app-${number}`, replicas: 2, containers, uses };
}

export function newRule(prefix) {
  return { prefix, port: 8000, weight: 1 };
}

function newClass(type, name) {
  return { type, name, file: name, templates: { control: 1, general: 1, large: 1 }, verbosity: 1 };
}

function namespaces(...names) {
  return names.map((name) => ({ type: "namespace", name, file: "namespaces" }));
}

function clusters(type, first, count) {
  const credentials = { type: "credentials", name: "cloud-login", file: "credentials" };
  return [
    ...namespaces("clusters"),
    credentials,
    ...Array.from({ length: count }, (_, index) => newCluster(type, first + index)),
  ];
}

/** Each role has one server to spare, which a rollout needs. */
function bareMetal(first, wanted) {
  const count = Math.min(wanted, 2);
  const roles = [...Array(count + 1).fill("control"), ...Array(3 * count + 1).fill("worker")];
  const servers = roles.map((role, index) => newServer(first + index, role));
  return [...clusters("bareMetal", first, count), ...namespaces("eksa-system"), ...servers];
}

/** By provider, its items on one site. Their numbers begin at `first`, and there are `count` clusters. */
export const ITEMS_OF = {
  kubernetes: (first) => [
    ...namespaces("apps"),
    ...[0, 1, 2, 3].map((index) => newConfigMap(first + index)),
    newWorkload(first, `config-${first}`),
    newWorkload(first + 1),
    { type: "volume", name: `data-${first}`, file: "volumes" },
    { type: "route", name: `route-${first}`, file: "routes", rules: [newRule("/shop"), newRule("/blog")] },
  ],
  classic: (first, count) => clusters("classic", first, count),
  gcp: (first, count) => clusters("gcp", first, count),
  topology: (first, count) => [newClass("class", "standard"), ...clusters("topology", first, count)],
  tanzu: (first, count) => [newClass("referenceClass", "supervised"), ...clusters("tanzu", first, count)],
  native: bareMetal,
  rendered: bareMetal,
  openshift: (first, count) => clusters("openshift", first, Math.min(count, 2)),
  olm: () => [...namespaces("ops"), { type: "operator", name: "backup", file: "backup", version: 1 }],
};

function itemsOn(site, { providers, clusterCount }) {
  const first = site === "west" ? 10 : 50;
  const items = providers.flatMap((provider, index) =>
    ITEMS_OF[provider](first + 20 * index, site === "west" && index === 0 ? clusterCount : 1),
  );
  const isFirstOfItsName = (item, index) => items.findIndex(({ name }) => name === item.name) === index;
  return items.filter(isFirstOfItsName).map((item) => ({ ...item, site }));
}

export function sitesOf(setup) {
  return setup.secondTarget ? ["west", "east"] : ["west"];
}

export function firstFleet(setup) {
  const sites = sitesOf(setup);
  const items = sites.flatMap((site) => itemsOn(site, setup));
  const targets = sites.map((site, index) => ({
    site,
    name: site,
    stage: setup.stages ? index + 1 : undefined,
    windows: setup.windows ? [{ start: "0 2 * * *", duration: "4h" }] : undefined,
    maxConcurrent: setup.maxConcurrent || undefined,
    // The canary is last by name, so that the usual order does not put it first by chance.
    canary: setup.canary ? items.findLast((item) => item.site === site && item.pools)?.name : undefined,
    tinkerbellMode: setup.providers.includes("rendered") ? "rendered" : "native",
    olmMode: setup.withoutOlm ? "direct" : undefined,
  }));
  const deletion = setup.lowLimit ? { limit: 1, protect: ["ConfigMap/apps/config-13"] } : undefined;
  return { name: "acme", targets, items, ignore: setup.ignore ? IGNORED : undefined, deletion, approvals: [] };
}
