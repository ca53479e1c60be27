// Checks what a cluster's health makes of its class, its topology and the objects that its controllers have generated.

import { describe, expect, test } from "vitest";
import { idOf, kindOf } from "../../src/lib/kube/object.ts";
import { clusterApi } from "../../src/providers/cluster-api/index.ts";
import { CLASSIC } from "../support/capi.ts";
import { plainCluster, topologyCluster } from "../support/dev-clusters.ts";
import { edited } from "../support/editing.ts";
import { CAPI, custom } from "../support/objects.ts";

const NOW = new Date("2030-01-01T12:00:00Z");
const ago = (seconds) => new Date(NOW.getTime() - seconds * 1000).toISOString();
const writtenAgo = (file, seconds) => ({
  [`${file}/metadata/generation`]: 2,
  [`${file}/metadata/managedFields`]: [{ manager: "fleetwright", time: ago(seconds) }],
});
const classEditedAgo = (seconds) => ({ ...writtenAgo("class", seconds), "class/status/observedGeneration": 2 });

const LABELS = {
  "cluster.x-k8s.io/cluster-name": "shop",
  "cluster.x-k8s.io/deployment-name": "web",
  "topology.cluster.x-k8s.io/owned": "",
};
const REVISION = "machinedeployment.clusters.x-k8s.io/revision";

/** The live objects of a topology cluster that has nothing left to do. `api` is that of the objects from git. */
function atRest(api) {
  const generated = (object, status) => ({
    ...object,
    metadata: { ...object.metadata, generation: 1, labels: LABELS, creationTimestamp: ago(9000) },
    status: { observedGeneration: 1, ...status },
  });
  const plain = plainCluster("retail", api);
  const { template } = plainCluster("retail")["md.yaml"].spec;
  const conditions = ["Available", "TopologyReconciled"].map((type) => ({
    type,
    status: "True",
    observedGeneration: 2,
  }));
  return edited(topologyCluster("retail", api), {
    "cluster/metadata/generation": 2,
    "cluster/status": {
      observedGeneration: 2,
      phase: "Provisioned",
      ...(api === "v1beta1" ? { v1beta2: { conditions } } : { conditions }),
    },
    "class/metadata/generation": 1,
    "class/status": { observedGeneration: 1 },
    kcp: generated(plain["cp.yaml"], { replicas: 1, version: "v1.33.1" }),
    md: generated(plain["md.yaml"], { replicas: 1 }),
    set: generated(custom(CAPI, "MachineSet", ["web-1", "retail"], { replicas: 1, template }), { replicas: 1 }),
    machine: generated(custom(CAPI, "Machine", ["web-1", "retail"]), { phase: "Running" }),
  });
}

function healthOf(files) {
  const objects = Object.values(files);
  const live = {
    get(id) {
      const object = objects.find((each) => idOf(each) === id);
      return object ? { state: "present", object } : { state: "absent" };
    },
    list: (kind) => objects.filter((object) => kindOf(object) === kind),
  };
  const cluster = files["cluster.yaml"];
  return clusterApi.health(cluster, { members: [{ id: idOf(cluster), object: cluster }] }, live, NOW);
}

describe.each(["v1beta2", "v1beta1"])("a topology cluster in %s", (api) => {
  const files = atRest(api);
  const RECONCILED = `cluster/status/${api === "v1beta1" ? "v1beta2/" : ""}conditions/1`;
  const failing = (reason, message, observedGeneration = 2) => ({
    [RECONCILED]: { type: "TopologyReconciled", status: "False", reason, message, observedGeneration },
  });
  const olderClusterApi = { [`${RECONCILED}/observedGeneration`]: undefined };
  const newerSet = { ...files["set.yaml"], metadata: { ...files["set.yaml"].metadata, name: "web-2" } };

  test.each([
    ["every controller is done", {}],
    ["no generated object can be seen", { kcp: undefined, md: undefined, set: undefined, machine: undefined }],
    ["a rollout time is still to come", { "md/rolloutAfter": ago(-60), "md/rollout": { after: ago(-60) } }],
    [
      "its machines are younger than a rollout time",
      { "md/rolloutAfter": ago(9999), "md/rollout": { after: ago(9999) } },
    ],
    ["its class is not in sight", { class: undefined }],
    ["no controller reports on its class", { ...writtenAgo("class", 1), "class/status": undefined }],
    ["it has just been written, and its controllers have seen that", writtenAgo("cluster", 5)],
    ["its class was edited a minute ago", classEditedAgo(60)],
    ["the time of its class's edit is far ahead", classEditedAgo(-3600)],
    ["a template was edited in place before the last resync", writtenAgo("join", 1400)],
    [
      "it was written after a template was edited in place",
      { ...writtenAgo("join", 100), ...writtenAgo("cluster", 99) },
    ],
    [
      "a MachineSet has followed a template's edit",
      { ...writtenAgo("join", 100), "set/metadata/creationTimestamp": ago(90) },
    ],
    ["an older Cluster API has had a minute for its edit", { ...olderClusterApi, ...writtenAgo("cluster", 60) }],
    [
      "an old MachineSet is empty",
      { old: newerSet, "old/template/spec/version": "v1.32.0", "old/replicas": 0, "old/status/replicas": 0 },
    ],
    [
      "another cluster's machine is starting",
      { "machine/status/phase": "Pending", "machine/metadata/namespace": "lab" },
    ],
  ])("is ready when %s", (_, edits) => {
    expect(healthOf(edited(files, edits)).health).toBe("ready");
  });

  test.each([
    ["the topology controller has not seen its edit", { [`${RECONCILED}/observedGeneration`]: 1 }],
    ["an older Cluster API may not have seen its edit", { ...olderClusterApi, ...writtenAgo("cluster", 5) }],
    ["its class's edit has not been seen", writtenAgo("class", 600)],
    [
      "it has just been written, and a patch reads its labels",
      {
        ...writtenAgo("cluster", 5),
        "class/patches/0/enabledIf": "{{ .builtin.cluster.metadata.labels.gold }}",
      },
    ],
    [
      "a rollout time has passed, and nothing has followed",
      { "md/rolloutAfter": ago(60), "md/rollout": { after: ago(60) } },
    ],
    ["its class has just been edited", classEditedAgo(5)],
    ["a template was edited in place, and nothing has followed", writtenAgo("join", 900)],
    ["its class is not reconciled", failing("ClusterClassNotReconciled", "")],
    ["that is reported as a failure", failing("ReconcileFailed", "ClusterClass is not successfully reconciled")],
    ["the topology controller met a conflict", failing("ReconcileFailed", "the object has been modified")],
    ["a failure is about an older generation", failing("ReconcileFailed", "no such worker class", 1)],
    [
      "a failure may be about the class before its edit",
      { ...failing("ReconcileFailed", "bad patch"), ...classEditedAgo(5) },
    ],
    ["it is upgrading", failing("ClusterUpgrading", "")],
    ["its control plane's edit has not been seen", { "kcp/metadata/generation": 2 }],
    ["its pool's edit has not been seen", { "md/metadata/generation": 2 }],
    ["a new pool has no status", { "md/status": undefined }],
    ["its pool has a machine too many", { "md/status/replicas": 2 }],
    ["a MachineSet of another template has machines", { "set/template/spec/infrastructureRef/name": "old" }],
    [
      "a MachineSet of an older revision has machines",
      { newer: newerSet, "newer/metadata/annotations": { [REVISION]: "2" } },
    ],
    ["a MachineSet's edit has not been seen", { "set/metadata/generation": 2 }],
    ["a machine is out of date", { "machine/status/conditions": [{ type: "UpToDate", status: "False" }] }],
    ["a machine is starting", { "machine/status/phase": "Provisioning" }],
    ["a machine is being deleted", { "machine/metadata/deletionTimestamp": ago(1) }],
  ])("is progressing when %s", (_, edits) => {
    expect(healthOf(edited(files, edits)).health).toBe("progressing");
  });

  test.each([
    ["its topology cannot be reconciled", failing("ReconcileFailed", "bad patch"), "bad patch"],
    [
      "it holds a variable that its class lacks",
      failing("ReconcileFailed", "variable is not defined"),
      "remove it from the live Cluster",
    ],
    [
      "its class is broken",
      { "class/status/conditions": [{ type: "VariablesReady", status: "False", message: "no extension" }] },
      "no extension",
    ],
  ])("has failed when %s", (_, edits, message) => {
    expect(healthOf(edited(files, edits))).toEqual({ health: "failed", message: expect.stringContaining(message) });
  });

  test("says when the time for its class's edit is up", () => {
    expect(healthOf(edited(files, classEditedAgo(5))).until).toEqual(new Date(ago(-25)));
  });
});

describe("a cluster without a topology", () => {
  const conditions = (statuses) => Object.entries(statuses).map(([type, status]) => ({ type, status }));
  const seen = (statuses, more) => ({ observedGeneration: 2, conditions: conditions(statuses), ...more });
  const available = seen({ Available: "True", RollingOut: "False" });
  const newerConditions = { v1beta2: { conditions: conditions({ Available: "False" }) } };
  const readyError = { conditions: [{ type: "Ready", status: "False", severity: "Error" }] };

  test.each([
    ["progressing", "it has no status", undefined, undefined],
    ["progressing", "it has only a phase", { observedGeneration: 2, phase: "Provisioned" }, undefined],
    ["ready", "it is Available", available, undefined],
    ["ready", "it is Ready, as in v1beta1", seen({ Ready: "True" }), undefined],
    ["progressing", "its newer conditions overrule Ready", seen({ Ready: "True" }, newerConditions), undefined],
    ["progressing", "its edit has not been seen", { ...available, observedGeneration: 1 }, undefined],
    ["progressing", "it is rolling out", seen({ Available: "True", RollingOut: "True" }), undefined],
    ["failed", "Ready is false with an error", seen({}, readyError), undefined],
    ["progressing", "its control plane's edit is unseen", available, { observedGeneration: 1, version: "v1.32.4" }],
    ["progressing", "its control plane runs an older version", available, { version: "v1.31.0" }],
    ["failed", "its control plane has failed", available, { failureMessage: "no quota" }],
  ])("is %s when %s", (expected, _, status, ofControlPlane) => {
    const cluster = { ...CLASSIC["cluster.yaml"], metadata: { name: "shop", generation: 2 }, status };
    const generation = ofControlPlane?.observedGeneration ? 2 : 1;
    const object = { ...CLASSIC["cp.yaml"], metadata: { name: "shop", generation }, status: ofControlPlane };
    const unit = { members: [{ id: "KubeadmControlPlane.controlplane.cluster.x-k8s.io/retail/shop", object }] };
    const live = { get: () => ({ state: "present", object }), list: () => [] };
    expect(clusterApi.health(cluster, unit, live, NOW).health).toBe(expected);
  });
});
