// On a real API server, a pass that follows the watch leaves nothing for a full pass to do or to say.

import fc from "fast-check";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { openKubernetesBackend } from "../../../src/backends/kubernetes/index.ts";
import { idOf } from "../../../src/lib/kube/object.ts";
import { createReconciler } from "../../../src/reconcile/reconciler.ts";
import { loaderWith } from "../../support/check.ts";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { branchInMemory } from "../../support/in-memory.ts";
import { CAPI, CAPI_CRDS, capiCluster, configMap, crd, deployment, namespace, secret } from "../../support/objects.ts";
import { forgetInventory } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";

const cluster = useControlPlane();
const { signal } = new AbortController();
const loader = loaderWith({ reuse: true, kustomize: () => undefined });
const CLUSTERS = ["east", "west"];
const MAPS = ["a", "b", "c", "d", "e", "f"];

beforeAll(() => install(cluster, [...CAPI_CRDS, crd("cluster.x-k8s.io", "Machine", { versions: ["v1beta2"] })]));

function pathOf({ apiVersion, kind, metadata }) {
  const root = apiVersion === "v1" ? "/api" : "/apis";
  return `${root}/${apiVersion}/namespaces/${metadata.namespace}/${kind.toLowerCase()}s/${metadata.name}`;
}

async function startFleet(ns) {
  await forgetInventory(cluster);
  const { commit, latest, dependencies } = branchInMemory(loader);
  const open = async (onChange) => openKubernetesBackend({ access: { files: [cluster.kubeconfig] }, onChange });
  const heard = new Set();
  const watching = createReconciler(dependencies, { name: "default", open }, (id) => heard.add(id));
  onTestFinished(watching.close);

  async function run(reconciler, changed) {
    const head = await latest(signal);
    const request = { head, target: head.fleet.targets[0], published: fleet.status, siblings: [], changed, signal };
    return reconciler.reconcile({ ...request, reports: () => ({ statuses: [], awaited: [] }) });
  }

  const fleet = {
    ns,
    files: {},
    status: undefined,
    commit(changes) {
      fleet.files = { ...fleet.files, ...changes };
      const present = Object.entries(fleet.files).filter(([, content]) => content);
      commit(Object.fromEntries(present));
    },
    /** Returns once the watch has delivered the change, if there was one. */
    async byHand(object, change) {
      const version = async () => (await cluster.get(pathOf(object)))?.metadata.resourceVersion;
      const before = await version();
      heard.delete(idOf(object));
      await change(pathOf(object), before !== undefined);
      if ((await version()) !== before) await expect.poll(() => heard, { interval: 2 }).toContain(idOf(object));
    },
    async pass() {
      const { status, outcome } = await run(watching, { objects: new Set() });
      fleet.status = status;
      return outcome;
    },
    async fullPassOfAnotherProcess() {
      const fresh = createReconciler(dependencies, { name: "default", open });
      return run(fresh, "all").finally(fresh.close);
    },
    skipTo: async () => {
      const head = await latest(signal);
      return watching.skipTo({ head, target: head.fleet.targets[0], published: fleet.status });
    },
  };
  fleet.commit({
    "namespaces.yaml": [namespace(ns), namespace(`${ns}-other`)],
    "web.yaml": deployment("web", ns),
    "README.md": "The fleet",
    ...Object.fromEntries(MAPS.map((name) => [`${name}.yaml`, configMap(name, ns)])),
    ...Object.fromEntries(CLUSTERS.map((name) => [`${name}.yaml`, capiCluster(name, ns)])),
  });
  await fleet.pass();
  await fleet.pass();
  return fleet;
}

const pick = (list, number) => list[number % list.length];

function onMap(change) {
  return async (fleet, number) => {
    const object = fleet.files[`${pick(MAPS, number)}.yaml`];
    if (object) await fleet.byHand(object, (path) => change(path, number));
  };
}

function machine(number, ns) {
  const owner = pick(CLUSTERS, number >> 1);
  const labels = { "cluster.x-k8s.io/cluster-name": owner, "cluster.x-k8s.io/deployment-name": `${owner}-workers` };
  return { apiVersion: CAPI, kind: "Machine", metadata: { name: `m-${number % 2}`, namespace: ns, labels } };
}

const STEPS = {
  editByHand: onMap((path, number) => cluster.patch(path, { data: { mode: `edit-${number}` } })),
  deleteByHand: onMap((path) => cluster.remove(path)),
  suspendByHand: onMap((path, number) =>
    cluster.patch(path, {
      metadata: { annotations: { "fleetwright.dev/suspend-until": number % 2 ? "2999-01-01T00:00:00Z" : null } },
    }),
  ),
  reportOnDeployment: (fleet, number) =>
    fleet.byHand(deployment("web", fleet.ns), (path) => {
      const ready = number % 2;
      const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: ready, availableReplicas: ready };
      return cluster.patch(`${path}/status`, { status: { observedGeneration: 1, ...counts } });
    }),
  // The same machine may come back with the other cluster's label.
  placeMachine: (fleet, number) =>
    fleet.byHand(machine(number, fleet.ns), (path) => cluster.apply(path, machine(number, fleet.ns))),
  removeMachine: (fleet, number) =>
    fleet.byHand(machine(number, fleet.ns), (path, exists) => exists && cluster.remove(path)),
  commitEdit(fleet, number) {
    const name = pick(MAPS, number);
    fleet.commit({ [`${name}.yaml`]: configMap(name, fleet.ns, { mode: `git-${number}` }) });
  },
  commitRemoval: (fleet, number) => fleet.commit({ [`${pick(MAPS, number)}.yaml`]: undefined }),
  commitElsewhere: (fleet, number) =>
    fleet.commit({
      "other.yaml": pick([configMap("a", `${fleet.ns}-other`), secret("s", fleet.ns, { a: "b" })], number),
    }),
  commitCluster: (fleet, number) =>
    fleet.commit({ "west.yaml": number % 2 ? undefined : capiCluster("west", fleet.ns) }),
  commitNote: (fleet, number) => fleet.commit({ "README.md": `Note ${number}` }),
};

test.runIf(hasCluster)("through edits, reports and commits", async () => {
  const step = fc.tuple(fc.constantFrom(...Object.keys(STEPS)), fc.nat(99));
  const fleet = await startFleet("random");
  const looks = [];

  for (const [kind, number] of fc.sample(step, { seed: 22, numRuns: Number(process.env.INCREMENTAL_STEPS ?? 50) })) {
    await STEPS[kind](fleet, number);
    const { input } = await fleet.pass();
    looks.push(input.examined.length);

    const { status, outcome } = await fleet.fullPassOfAnotherProcess();
    expect(outcome.written, kind).toEqual([]);
    expect(status, kind).toEqual(fleet.status);
  }
  expect(looks.filter((units) => units <= 4).length).toBeGreaterThan(looks.length / 2);
});

test.runIf(hasCluster)(
  "a commit that does not touch the target needs no pass, and the next pass builds on it",
  async () => {
    const fleet = await startFleet("skipping");
    fleet.commit({ "README.md": "A note" });
    fleet.status = await fleet.skipTo();
    expect(fleet.status).toMatchObject({ state: "synced", revision: "1", appliedRevision: "1" });

    fleet.commit({ "west.yaml": undefined });
    expect(await fleet.skipTo()).toBeUndefined();
    await fleet.pass();
    expect(fleet.status).toMatchObject({ state: "held", revision: "2", appliedRevision: "1" });
  },
);

test.runIf(hasCluster)("after a restart, a skipped commit still counts as the one that was applied", async () => {
  const fleet = await startFleet("restarting");
  fleet.commit({ "README.md": "A note" });
  fleet.status = await fleet.skipTo();
  fleet.commit({ "broken.yaml": "a: [" });

  const { status, outcome } = await fleet.fullPassOfAnotherProcess();
  expect(status).toMatchObject({ state: "invalid", appliedRevision: "1" });
  expect(outcome.input.inventory.header.revision).toBe("1");
  expect(status.inventoryRevision).toBeUndefined();
});
