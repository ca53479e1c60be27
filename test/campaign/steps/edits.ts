// Edits of a fleet's items. Each changes the fleet in place and says what it did, or returns nothing if it cannot.

import { NEWEST_VERSION } from "../fleet/bare-metal.ts";
import { CLUSTER_TYPES, newCluster, newConfigMap, newPool, newRule, newServer, newWorkload } from "../fleet/first.ts";

/** The clusters whose machines an edit can replace, and whose pools can come and go. */
const ROLLING_TYPES = CLUSTER_TYPES.filter((type) => type !== "openshift");

const KEEP_MARKS = [
  { "fleetwright.dev/prune": "false" },
  { "kustomize.toolkit.fluxcd.io/prune": "disabled" },
  { "argocd.argoproj.io/sync-options": "ServerSideApply=true,Prune=false" },
  { "helm.sh/resource-policy": "keep" },
];

/** A number that no item of the first commit has. */
export function freshNumber(random) {
  return 100 + random.int(150);
}

export function label({ site, name }) {
  return `${name} on ${site}`;
}

/** Makes an edit of one item of these types. */
export function onItem(types, edit) {
  return (fleet, random) => {
    const item = random.pick(
      fleet.items.filter(({ type }) => types.includes(type)),
      label,
    );
    return item && edit(item, random, fleet);
  };
}

function onPool(types, edit) {
  return onItem(types, (cluster, random, fleet) => {
    const pool = random.pick(cluster.pools);
    return pool && edit({ pool, cluster, where: `pool ${pool.name} of ${label(cluster)}` }, random, fleet);
  });
}

function removeItems(fleet, items) {
  fleet.items = fleet.items.filter((item) => !items.includes(item));
}

function removal(...types) {
  return onItem(types, (item, _, fleet) => {
    removeItems(fleet, [item]);
    return `remove ${item.type} ${label(item)}`;
  });
}

function add(fleet, site, item) {
  fleet.items.push({ ...item, site });
  return `add ${item.type} ${item.name} on ${site}`;
}

function upgrade(cluster) {
  cluster.version = cluster.type === "bareMetal" ? Math.min(cluster.version + 1, NEWEST_VERSION) : cluster.version + 1;
}

export const CLUSTER_EDITS = {
  scale: onPool(CLUSTER_TYPES, ({ pool, cluster, where }, random, fleet) => {
    const from = pool.replicas;
    pool.replicas = from > 1 && random.chance(0.6) ? from - 1 : from + 1;
    const needsServer = cluster.type === "bareMetal" && pool.replicas > from;
    if (needsServer) add(fleet, cluster.site, newServer(freshNumber(random), "worker"));
    return `scale ${where} from ${from} to ${pool.replicas}`;
  }),
  scaleControlPlane: onItem(["classic", "gcp", "topology", "tanzu"], (cluster) => {
    cluster.controlPlane = cluster.controlPlane === 3 ? 1 : 3;
    return `scale the control plane of ${label(cluster)} to ${cluster.controlPlane}`;
  }),
  upgrade: onItem(ROLLING_TYPES, (cluster) => {
    upgrade(cluster);
    return `upgrade ${label(cluster)}`;
  }),
  upgradeAll: onItem(ROLLING_TYPES, (_, __, fleet) => {
    for (const cluster of fleet.items.filter(({ type }) => ROLLING_TYPES.includes(type))) upgrade(cluster);
    return "upgrade every cluster";
  }),
  rotateTemplate: onPool(["classic", "gcp"], ({ pool, where }) => {
    pool.template++;
    return `give ${where} a new machine template`;
  }),
  rebuildControlPlane: onItem(["classic", "gcp", "bareMetal"], (cluster) => {
    cluster.template++;
    return `give the control plane of ${label(cluster)} new ${cluster.type === "bareMetal" ? "certSans" : "machines"}`;
  }),
  changeVariable: onItem(["topology", "tanzu"], (cluster) => {
    cluster.variable++;
    return `change the variable of ${label(cluster)}`;
  }),
  changeWorkerClass: onPool(["topology", "tanzu"], ({ pool, where }) => {
    pool.class = pool.class === "general" ? "large" : "general";
    return `move ${where} to the worker class ${pool.class}`;
  }),
  editClass: onItem(["class"], (item, random) => {
    const role = random.pick([...Object.keys(item.templates), "bootstrap"]);
    if (role === "bootstrap") item.verbosity++;
    else item.templates[role]++;
    return `${role === "bootstrap" ? "edit" : "rotate"} the ${role} template of class ${label(item)}`;
  }),
  relabel: onItem(ROLLING_TYPES, (cluster) => {
    cluster.note++;
    return `change a label of ${label(cluster)}`;
  }),
  addPool: onItem(ROLLING_TYPES, (cluster, random, fleet) => {
    const pool = newPool(`pool-${freshNumber(random)}`, 1);
    cluster.pools.unshift(pool);
    if (cluster.type === "bareMetal") add(fleet, cluster.site, newServer(freshNumber(random), "worker"));
    return `put a new pool ${pool.name} first in ${label(cluster)}`;
  }),
  removePool: onPool(ROLLING_TYPES, ({ pool, cluster, where }) => {
    cluster.pools = cluster.pools.filter((other) => other !== pool);
    return `remove ${where}`;
  }),
  renamePool: onPool(ROLLING_TYPES, ({ pool, where }, random) => {
    pool.name = `pool-${freshNumber(random)}`;
    return `rename ${where} to ${pool.name}`;
  }),
  reorderPools: onItem(ROLLING_TYPES, (cluster) => {
    cluster.pools.reverse();
    return `reverse the pools of ${label(cluster)}`;
  }),
  addCluster: onItem(["classic", "gcp", "topology", "tanzu", "openshift"], ({ type, site }, random, fleet) =>
    add(fleet, site, newCluster(type, freshNumber(random))),
  ),
  removeCluster: removal(...CLUSTER_TYPES),
  removeClass: removal("class"),
  removeAllClusters: onItem(CLUSTER_TYPES, ({ site }, _, fleet) => {
    const types = [...CLUSTER_TYPES, "class", "credentials"];
    fleet.items = fleet.items.filter((item) => item.site !== site || !types.includes(item.type));
    return `remove all clusters on ${site}, with their class and credentials`;
  }),
};

export const SERVER_EDITS = {
  addServer: onItem(["server"], ({ site, role }, random, fleet) =>
    add(fleet, site, newServer(freshNumber(random), role)),
  ),
  removeServer: removal("server"),
  editServer: onItem(["server"], (server, random) => {
    const cell = random.pick(["disk", "password", "address"]);
    server[cell] = cell === "disk" ? "/dev/sdb" : freshNumber(random);
    return `change the ${cell} of ${label(server)}`;
  }),
  replaceServer: onItem(["server"], (server, random, fleet) => {
    const cell = random.pick(["mac", "address", "bmc"]);
    const successor = { ...newServer(freshNumber(random), server.role), [cell]: server[cell] };
    removeItems(fleet, [server]);
    return `${add(fleet, server.site, successor)} in place of ${server.name}, with its ${cell}`;
  }),
  changeMode: onItem(["bareMetal"], ({ site }, _, fleet) => {
    const target = fleet.targets.find((each) => each.site === site);
    target.tinkerbellMode = target.tinkerbellMode === "native" ? "rendered" : "native";
    return `change Tinkerbell's mode on ${site} to ${target.tinkerbellMode}`;
  }),
};

export const APPLICATION_EDITS = {
  editConfigMap: onItem(["configMap"], (item) => {
    item.value++;
    return `edit ${label(item)}`;
  }),
  markToKeep: onItem(["configMap"], (item, random) => {
    item.mark = random.pick(KEEP_MARKS, JSON.stringify);
    return `mark ${label(item)} with ${JSON.stringify(item.mark)}`;
  }),
  editWorkload: onItem(["workload"], (item) => {
    item.replicas++;
    item.containers[0].tag++;
    return `change the replicas and an image of ${label(item)}`;
  }),
  reorderContainers: onItem(["workload"], (item, random) => {
    item.containers.reverse();
    if (random.chance(0.5)) item.containers.unshift({ name: `sidecar-${freshNumber(random)}`, tag: 1 });
    return `make the containers of ${label(item)} ${item.containers.map(({ name }) => name).join(", ")}`;
  }),
  editRoute: onItem(["route"], (item, random) => {
    item.rules.find(({ prefix }) => prefix === "/shop").port++;
    if (random.chance(0.7)) item.rules.unshift(newRule(`/page-${freshNumber(random)}`));
    return `change a port of ${label(item)}, and make its rules ${item.rules.map(({ prefix }) => prefix).join(", ")}`;
  }),
  addApplication: onItem(["workload"], ({ site }, random, fleet) => {
    const settings = newConfigMap(freshNumber(random));
    return `${add(fleet, site, settings)}, and ${add(fleet, site, newWorkload(freshNumber(random), settings.name))}`;
  }),
  removeConfigMap: removal("configMap"),
  removeConfigMaps: onItem(["configMap"], ({ site }, random, fleet) => {
    const items = fleet.items.filter((item) => item.type === "configMap" && item.site === site && random.chance(0.7));
    removeItems(fleet, items);
    return `remove ${items.map(label).join(", ")}`;
  }),
  removeWorkload: removal("workload"),
  removeVolume: removal("volume"),
  removeNamespace: removal("namespace"),
  removeApplications: onItem(["workload"], ({ site }, _, fleet) => {
    const isInApps = ({ type, name }) => ["configMap", "workload", "volume", "route"].includes(type) || name === "apps";
    removeItems(
      fleet,
      fleet.items.filter((item) => item.site === site && isInApps(item)),
    );
    return `remove the namespace apps on ${site}, and all that is in it`;
  }),
  upgradeOperator: onItem(["operator"], (item) => {
    item.version++;
    return `upgrade the operator ${label(item)}`;
  }),
  removeOperator: removal("operator"),
};
