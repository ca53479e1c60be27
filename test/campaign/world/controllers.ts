// Stand-ins for the controllers of a management cluster: they report health, add finalizers and collect garbage.

import {
  BACKUP,
  CLUSTER,
  CONTROL_PLANE,
  CRD,
  contains,
  DEPLOYMENT,
  EKSA_CLUSTER,
  HIVE_CLUSTER,
  HIVE_POOL,
  idOf,
  isRunning,
  kindOf,
  MACHINE_DEPLOYMENT,
  OPERATOR,
  ofKind,
} from "../checker/objects.ts";

const FINALIZED_KINDS = [CLUSTER, EKSA_CLUSTER, HIVE_CLUSTER, BACKUP];

function readiness(isReady) {
  return { type: "Ready", status: isReady ? "True" : "False", reason: "Simulated" };
}

function clusterStatus(cluster, { rolling, failed }) {
  return {
    conditions: [readiness(!rolling.has(idOf(cluster)))],
    failureMessage: failed.has(idOf(cluster)) ? "a machine did not boot" : null,
  };
}

const STATUS_OF = {
  [CLUSTER]: clusterStatus,
  [EKSA_CLUSTER]: clusterStatus,
  [HIVE_CLUSTER]: clusterStatus,
  [CONTROL_PLANE]: () => ({ conditions: [readiness(true)] }),
  [MACHINE_DEPLOYMENT]: () => ({}),
  [HIVE_POOL]: ({ spec }) => ({ machineSets: [{ readyReplicas: spec.replicas }] }),
  [DEPLOYMENT]: ({ spec: { replicas = 1 } }) => ({
    replicas,
    updatedReplicas: replicas,
    readyReplicas: replicas,
    availableReplicas: replicas,
  }),
  [OPERATOR]: () => ({ phase: "Succeeded" }),
  "OperatorGroup.operators.coreos.com": () => ({ lastUpdated: "2030-01-01T00:00:00Z" }),
  "GCPCluster.infrastructure.cluster.x-k8s.io": () => ({ ready: true }),
  PersistentVolumeClaim: () => ({ phase: "Bound" }),
};

export const KINDS_WITH_STATUS = Object.keys(STATUS_OF);

async function reportHealth(site) {
  for (const object of ofKind(site.objects, ...KINDS_WITH_STATUS).filter(isRunning)) {
    const status = STATUS_OF[kindOf(idOf(object))](object, site);
    if (object.kind !== "PersistentVolumeClaim") status.observedGeneration = object.metadata.generation ?? 1;
    const isReported = Object.entries(status).every(([key, value]) => contains(object.status?.[key] ?? null, value));
    if (isReported) continue;
    for (const condition of status.conditions ?? []) condition.lastTransitionTime = site.clock.now().toISOString();
    await site.setStatus(object, status);
  }
}

async function takeUpNewObjects(site) {
  // An API server does this itself, and the embedded target does not.
  for (const crd of ofKind(site.objects, CRD).filter(({ status }) => !status)) {
    await site.setStatus(crd, { conditions: [{ type: "Established", status: "True" }] });
  }
  for (const object of ofKind(site.objects, ...FINALIZED_KINDS).filter(isRunning)) {
    if (object.metadata.finalizers?.length) continue;
    const installed = object.kind === "ClusterDeployment" && { spec: { installed: true } };
    await site.patch(object, { metadata: { finalizers: ["example.com/teardown"] }, ...installed });
    if (object.spec.topology?.classRef.name === "supervised") await createKubeconfig(site, object);
  }
}

/** A Tanzu cluster is ready only once it has this Secret. */
async function createKubeconfig(site, { apiVersion, kind, metadata: { name, namespace, uid } }) {
  const metadata = { name: `${name}-kubeconfig`, namespace, ownerReferences: [{ apiVersion, kind, name, uid }] };
  await site.create({ apiVersion: "v1", kind: "Secret", metadata }, "supervisor");
}

async function collectGarbage(site) {
  for (const object of site.objects.values()) {
    const owners = object.metadata.ownerReferences ?? [];
    const exists = ({ uid }) => [...site.objects.values()].some(({ metadata }) => metadata.uid === uid);
    if (owners.length > 0 && !owners.some(exists)) await site.purge(object);
  }
}

/** What controllers do at once. */
export async function react(site) {
  await collectGarbage(site);
  await takeUpNewObjects(site);
  await reportHealth(site);
}

/** What takes them a while: rollouts and teardowns. */
export async function finishWork(site) {
  site.rolling.clear();
  for (const object of [...site.objects.values()].filter((each) => !isRunning(each))) {
    await purgeWithContents(site, object);
  }
  await react(site);
}

async function purgeWithContents(site, object) {
  const { name } = object.metadata;
  const isInside = ({ kind, metadata }) =>
    object.kind === "Namespace" ? metadata.namespace === name : kind === object.spec?.names?.kind;
  for (const inside of [...site.objects.values()].filter(isInside)) await site.purge(inside);
  await site.purge(object);
}
