// Stand-ins for Cluster API's and EKS Anywhere's controllers: they write what those would.

import { answer } from "./api-proxy.ts";
import { CAPI, custom } from "./objects.ts";

export function condition(type, status = "True", reason = type) {
  return { type, status, reason, message: reason, lastTransitionTime: "2026-01-01T00:00:00Z" };
}

/** Reports an object as ready at its current generation. */
export async function settle(cluster, path, status = {}) {
  const { metadata, spec } = await cluster.get(path);
  const conditions = [condition("Available"), condition("Ready")];
  const version = spec.version && { version: spec.version };
  await cluster.patch(`${path}/status`, {
    status: { observedGeneration: metadata.generation, conditions, ...version, ...status },
  });
}

export function setFinalizers(cluster, path, finalizers) {
  return cluster.patch(path, { metadata: { finalizers } });
}

export function unitOf({ status }, name) {
  return status.units.find((unit) => unit.name === name);
}

export async function rollOut(cluster, path) {
  const {
    metadata,
    spec: { replicas },
  } = await cluster.get(path);
  const counts = { replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas };
  await cluster.patch(`${path}/status`, { status: { observedGeneration: metadata.generation, ...counts } });
}

const REVISION = "machinedeployment.clusters.x-k8s.io/revision";
const CALM = { Available: "True", RollingOut: "False" };
const ROLLING = { Available: "True", RollingOut: "True" };

/**
 * Cluster API's controllers for the cluster `shop` and its pool `web` of one machine, with or without a topology.
 * The real ones act seconds apart. So each generator writes one of the states that they were seen to pass through,
 * yields its name, and lets the test look before it goes on.
 */
export function playClusterApi(cluster, ns) {
  const path = (plural, name = "") => `/apis/${CAPI}/namespaces/${ns}/${plural}/${name}`;
  const root = path("clusters", "shop");
  const pool = path("machinedeployments", "web");
  const setOf = (revision) => path("machinesets", `web-${revision}`);
  const machineOf = (revision) => path("machines", `web-${revision}`);
  const hasTopology = async () => "topology" in (await cluster.get(root)).spec;
  let revision = 1;

  /** Each controller stamps its own conditions with the generation that it saw, and leaves the others' alone. */
  async function setConditions(where, states) {
    const { metadata, status } = await cluster.get(where);
    const own = Object.entries(states).map(([type, state]) => ({
      ...condition(type),
      ...(typeof state === "string" ? { status: state } : state),
      observedGeneration: metadata.generation,
    }));
    const others = (status?.conditions ?? []).filter(({ type }) => !(type in states));
    await cluster.patch(`${where}/status`, { status: { conditions: [...own, ...others] } });
    return metadata.generation;
  }

  async function report(where, states, status = {}) {
    const observedGeneration = await setConditions(where, states);
    await cluster.patch(`${where}/status`, { status: { observedGeneration, ...status } });
  }

  function create(kind, name, spec, { labels, annotations } = {}) {
    const object = custom(CAPI, kind, [name, ns], { clusterName: "shop", ...spec });
    Object.assign(object.metadata, { labels: { "cluster.x-k8s.io/cluster-name": "shop", ...labels }, annotations });
    return cluster.create(path(`${kind.toLowerCase()}s`), object);
  }

  async function createSet() {
    const { template } = (await cluster.get(pool)).spec;
    const labels = { "cluster.x-k8s.io/deployment-name": "web" };
    await create(
      "MachineSet",
      `web-${revision}`,
      { replicas: 1, template },
      { labels, annotations: { [REVISION]: String(revision) } },
    );
  }

  async function createMachine(phase) {
    await create("Machine", `web-${revision}`);
    await report(machineOf(revision), { UpToDate: "True" }, { phase });
    await report(setOf(revision), {}, { replicas: 1 });
  }

  function templateWith(bootstrap) {
    return { spec: { clusterName: "shop", bootstrap: { dataSecretName: bootstrap }, infrastructureRef: {} } };
  }

  return {
    /** Builds the cluster at once. */
    async build() {
      if (await hasTopology()) {
        const labels = { "topology.cluster.x-k8s.io/owned": "" };
        await create("MachineDeployment", "web", { replicas: 1, template: templateWith("join-1") }, { labels });
        await report(path("clusterclasses", "standard"), { VariablesReady: "True" });
        await setConditions(root, { TopologyReconciled: "True" });
      }
      await createSet();
      await createMachine("Running");
      await report(pool, CALM, { replicas: 1, upToDateReplicas: 1 });
      await report(root, CALM, { phase: "Provisioned" });
    },

    /** Reacts to an edit that replaces the pool's machine. Only after the last state is there nothing left to do. */
    async *replaceWorker() {
      const old = revision++;
      if (await hasTopology()) {
        await report(root, CALM);
        yield "the Cluster controller has seen the edit, and the topology controller has not";
        await cluster.patch(pool, { spec: { template: templateWith(`join-${revision}`) } });
        await setConditions(root, { TopologyReconciled: "True" });
      }
      yield "the MachineDeployment has the edit, and its controller has not seen it";
      await createSet();
      await report(pool, CALM);
      yield "there is a new MachineSet, and the MachineDeployment still counts its old machine as up to date";
      await setConditions(machineOf(old), { UpToDate: "False" });
      await report(pool, ROLLING, { upToDateReplicas: 0 });
      yield "the MachineDeployment reports the rollout, and the Cluster does not";
      await report(root, ROLLING);
      await createMachine("Provisioning");
      await report(pool, ROLLING, { replicas: 2, upToDateReplicas: 1 });
      yield "the new machine is starting";
      await report(machineOf(revision), {}, { phase: "Running" });
      await cluster.remove(machineOf(old));
      await cluster.remove(setOf(old));
      await report(pool, CALM);
      await report(root, CALM);
      yield "the rollout is reported as over, and the old machine is still counted";
      await report(pool, CALM, { replicas: 1 });
    },

    /** Reacts to an edit of the class `standard`. */
    async *reconcileClass() {
      const fail = (reason, message) =>
        setConditions(root, { TopologyReconciled: { status: "False", reason, message } });
      yield "no controller has seen the class";
      await fail("ClusterClassNotReconciled", "ClusterClass not reconciled");
      yield "the Cluster says that the class is not reconciled";
      await fail("ReconcileFailed", "ClusterClass is not successfully reconciled");
      yield "the Cluster reports that as a failure";
      await report(path("clusterclasses", "standard"), { VariablesReady: "True" });
      yield "the class is reconciled, and the Cluster still reports the failure";
      await setConditions(root, { TopologyReconciled: "True" });
    },

    /** Stores a variable's default as the webhook does, after the variables that git gives. */
    async storeDefault(name, value) {
      const { variables } = (await cluster.get(root)).spec.topology;
      await cluster.patch(root, { spec: { topology: { variables: [...variables, { name, value }] } } });
    },
  };
}

/** An `intercept` for the API proxy. It refuses writes to a Cluster, as the webhook refuses a version during an upgrade. */
export function deferringVersions({ method, url }, response) {
  if (method !== "PATCH" || !url.includes("/clusters/")) return false;
  const cause = "version cannot be changed: control plane is still completing a previous upgrade";
  return answer(response, 422, `admission webhook denied the request: spec.topology.version: ${cause}`);
}
