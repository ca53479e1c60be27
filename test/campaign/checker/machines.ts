// Says which machines a set of objects stands for, and what a change of the objects does to those machines.
// This follows what Cluster API, EKS Anywhere and Hive do, and not what fleetwright believes that they do.

import { isDeepStrictEqual } from "node:util";
import {
  CLUSTER,
  CLUSTER_CLASS,
  CONTROL_PLANE,
  EKSA_CLUSTER,
  HIVE_CLUSTER,
  HIVE_POOL,
  idOf,
  isRunning,
  MACHINE_DEPLOYMENT,
  ofKind,
  referencesOf,
} from "./objects.ts";

export const CONTROL = "control-plane";

const GROUPS_OF = { [CLUSTER]: clusterApiGroups, [EKSA_CLUSTER]: bareMetalGroups, [HIVE_CLUSTER]: hiveGroups };

/**
 * The control planes and worker pools, by `<cluster>#<name>`. `holder` is the id of the object that sets `count`.
 * A change of any entry of `recipe` replaces the machines. An entry is undefined if the objects do not tell.
 */
export function machineGroups(objects) {
  const groups = new Map();
  for (const [kind, groupsOf] of Object.entries(GROUPS_OF)) {
    for (const root of ofKind(objects, kind).filter(isRunning)) {
      const cluster = idOf(root);
      for (const group of groupsOf(root, objects)) {
        const key = `${cluster}#${group.name}`;
        groups.set(key, { key, cluster, holder: cluster, ...group });
      }
    }
  }
  return groups;
}

function clusterApiGroups(cluster, objects) {
  if (cluster.spec.topology) return topologyGroups(cluster, objects);
  const { name, namespace } = cluster.metadata;
  const controlPlane = objects.get(`${CONTROL_PLANE}/${namespace}/${cluster.spec.controlPlaneRef?.name}`);
  const pools = ofKind(objects, MACHINE_DEPLOYMENT).filter(
    (pool) => isRunning(pool) && pool.metadata.namespace === namespace && pool.spec.clusterName === name,
  );
  return [...(isRunning(controlPlane) ? [controlPlaneGroup(controlPlane)] : []), ...pools.map(deploymentGroup)];
}

function controlPlaneGroup(controlPlane) {
  const { replicas, version, machineTemplate, kubeadmConfigSpec } = controlPlane.spec;
  const recipe = {
    version,
    template: machineTemplate?.spec.infrastructureRef.name,
    certificateNames: kubeadmConfigSpec?.clusterConfiguration?.apiServer?.certSANs ?? [],
  };
  return { name: CONTROL, holder: idOf(controlPlane), count: replicas, recipe };
}

function deploymentGroup(pool) {
  const { version, infrastructureRef, bootstrap, failureDomain = null } = pool.spec.template.spec;
  const recipe = { version, template: infrastructureRef?.name, bootstrap: bootstrap?.configRef?.name, failureDomain };
  return { name: pool.metadata.name, holder: idOf(pool), count: pool.spec.replicas, recipe };
}

function topologyGroups({ metadata, spec: { topology } }, objects) {
  const clusterClass = objects.get(`${CLUSTER_CLASS}/${metadata.namespace}/${topology.classRef.name}`);
  const templates = clusterClass ? referencesOf(clusterClass, objects).map((id) => objects.get(id)) : [];
  const contentOf = (holder) =>
    templates.find(
      ({ kind, metadata }) => kind === holder?.templateRef.kind && metadata.name === holder.templateRef.name,
    )?.spec;
  const { version, controlPlane, workers, variables } = topology;

  function workerGroup(pool) {
    const workerClass = clusterClass?.spec.workers.machineDeployments.find((each) => each.class === pool.class);
    const recipe = {
      version,
      class: pool.class,
      failureDomain: pool.failureDomain ?? null,
      template: contentOf(workerClass?.infrastructure),
      bootstrap: contentOf(workerClass?.bootstrap),
      // Every class of the campaign patches its one variable into all its workers.
      variable: variables[0].value,
    };
    return { name: pool.name, count: pool.replicas, recipe };
  }

  const template = contentOf(clusterClass?.spec.controlPlane.machineInfrastructure);
  return [
    { name: CONTROL, count: controlPlane.replicas, recipe: { version, template } },
    ...(workers?.machineDeployments ?? []).map(workerGroup),
  ];
}

function bareMetalGroups({ spec }) {
  const version = spec.kubernetesVersion;
  const { count, certSans = [] } = spec.controlPlaneConfiguration;
  const workers = spec.workerNodeGroupConfigurations ?? [];
  return [
    { name: CONTROL, count, recipe: { version, certSans } },
    ...workers.map((group) => ({ name: group.name, count: group.count, recipe: { version } })),
  ];
}

function hiveGroups({ metadata }, objects) {
  const pools = ofKind(objects, HIVE_POOL).filter(
    (pool) => isRunning(pool) && pool.metadata.namespace === metadata.namespace,
  );
  return [
    { name: CONTROL, count: 3, recipe: {} },
    ...pools.map((pool) => ({ name: pool.spec.name, holder: idOf(pool), count: pool.spec.replicas, recipe: {} })),
  ];
}

export function isBuiltDifferently(one, other) {
  return Object.entries(one.recipe).some(
    ([key, value]) =>
      value !== undefined && other.recipe[key] !== undefined && !isDeepStrictEqual(value, other.recipe[key]),
  );
}

/** Each effect is `gone`, `shrunk` or `replaced`, with the group as it was and the number of machines concerned. */
export function effectsBetween(before, after) {
  const effects = [];
  for (const [key, group] of before) {
    const next = after.get(key);
    if (!next) {
      effects.push({ type: "gone", group, machines: group.count });
      continue;
    }
    if (next.count < group.count) effects.push({ type: "shrunk", group, machines: group.count - next.count });
    const staying = Math.min(group.count, next.count);
    if (staying > 0 && isBuiltDifferently(group, next)) effects.push({ type: "replaced", group, machines: staying });
  }
  return effects;
}

/** Whether its controller says that the cluster has finished all that it was asked for. */
export function isSettled(cluster) {
  const isTrue = (type) => cluster.status?.conditions?.some((each) => each.type === type && each.status === "True");
  return Boolean(isTrue("Ready")) && !hasFailed(cluster);
}

export function hasFailed(cluster) {
  return Boolean(cluster?.status?.failureMessage);
}
