// Checks the rules and the rendering of Tanzu manifests.

import { describe, expect, test } from "vitest";
import { impactOf } from "../../src/model/machines.ts";
import { tanzu } from "../../src/providers/tanzu/index.ts";
import { check, findings } from "../support/check.ts";
import { edited, testCases } from "../support/editing.ts";
import { CAPI, configMap, custom, settings } from "../support/objects.ts";
import { POOL, tanzuFiles, withTop } from "../support/tanzu.ts";

const FILES = tanzuFiles();
const T = "cluster/topology";
const { fullName, type } = FILES["cluster.yaml"];
const setting = (name, value) => withTop({ meta: { annotations: { [`fleetwright.dev/${name}`]: value } } });
const twin = (parts) => ({ twin: withTop({ fullName: { ...fullName, ...parts } }).cluster });
const unitsOf = async (edits) => (await check(edited(FILES, edits))).targets.get("default").units();
const covered = [];

describe("a manifest", () => {
  const cases = [
    [{}, ""],
    [{ ...settings({ targets: [{ name: "a", backend: "tmc" }] }), "cluster/proxyName": "egress" }, ""],
    [{ ...settings({ targets: [{ name: "a", backend: "tmc" }] }), other: configMap("a") }, "wrong-backend"],
    [withTop({ meta: { labels: null, uid: "a", generation: "3" }, status: { phase: "READY" } }), ""],
    [withTop({ metadata: { name: "orders" } }), "schema/unknown-field"],
    [withTop({ fullName: undefined }), "schema/required"],
    [withTop({ type: { ...type, kind: "Policy" } }), "unsupported?"],
    [withTop({ type: { kind: type.kind } }), "unsupported?"],
    [{ old: custom("run.tanzu.vmware.com/v1alpha3", "TanzuKubernetesCluster", ["a", "shop"]) }, "unsupported?"],
    [{ [`${POOL}/spec/worker_class`]: "a" }, "schema/unknown-field"],
    [{ [`${POOL}/spec/replicas`]: -1 }, "schema/value"],
    [setting("timeout", "0"), ""],
    [setting("timeout", "1.5h"), "setting"],
    [setting("fail-on-timeout", "yes"), "setting"],
    [setting("time-out", "5"), "setting"],
    [{ class: undefined }, "class-elsewhere?"],
    [{ "class/metadata/namespace": "public", [`${T}/variables`]: [] }, "variable"],
    [{ [`${POOL}/spec/class`]: "large" }, "worker-class"],
    [{ [`${T}/controlPlane/overrides`]: [{ name: "days", value: 1 }] }, "variable"],
    [{ [`${T}/variables/1`]: { name: "vmClass", value: "b" } }, "name"],
    [{ [`${POOL}/info/name`]: "queue" }, "name"],
    [{ [`${POOL}/info`]: undefined }, "name"],
    [twin({}), "kubernetes/duplicate-object"],
    [twin({ managementClusterName: "east" }), ""],
    [
      {
        other: custom(CAPI, "Cluster", ["orders", "shop"], {
          topology: {
            classRef: { name: "standard" },
            version: "v1.28.8",
            variables: [{ name: "vmClass", value: "a" }],
          },
        }),
      },
      "defined-twice",
    ],
    [{ [`${T}/controlPlane/replicas`]: 2 }, "control-plane-size"],
    [{ [`${T}/network`]: { pods: { cidrBlocks: ["10.100.0.0/16"] } } }, "network"],
    [{ [`${T}/network`]: { pods: { cidrBlocks: ["10.0.0.0"] } } }, "network"],
    [{ [`${T}/version`]: "1.28" }, "version"],
    [{ "cluster/proxyName": "egress" }, "no-counterpart?"],
    [{ [`${T}/version`]: "v1.29.1---vmware.1" }, "", true],
    [{ [`${T}/version`]: "v1.28.8+vmware.0" }, "", true],
    [{ [`${T}/version`]: "v1.28.7+vmware.9" }, "version-step", true],
    [{ [`${T}/version`]: "v1.30.0" }, "version-step", true],
    [
      { ...withTop({ fullName: { ...fullName, managementClusterName: "east" } }), [`${T}/version`]: "v1.27.0" },
      "cluster-removed? version-step",
      true,
    ],
    [{ [`${POOL}/info/name`]: "www" }, "pool-removed?", true],
    [{ [`${T}/network`]: { pods: { cidrBlocks: ["192.168.0.0/16"] } } }, "", true],
    [{ [`${T}/network`]: { pods: { cidrBlocks: ["172.20.0.0/16"] } } }, "network-changed?", true],
    [withTop({ fullName: { ...fullName, provisionerName: "lab" } }), "cluster-removed?", true],
  ];
  covered.push(...testCases("tanzu", FILES, cases));
});

test("every rule has a case", () => {
  expect(tanzu.rules.map(({ id }) => id.split("/")[1]).filter((name) => !covered.includes(name))).toEqual([]);
});

test("a finding on an override points into the manifest", async () => {
  expect(await findings(edited(FILES, { [`${T}/nodePools/1/spec/overrides/0/value`]: 3 }))).toMatchObject([
    {
      file: "cluster.yaml",
      message: expect.stringMatching(/^variable days /),
      excerpt: { text: expect.stringContaining("value: 3") },
    },
  ]);
});

test("only a Cluster is applied, with the default ranges and without client-side settings", async () => {
  const meta = {
    labels: { team: "a", "tmc.cloud.vmware.com/creator": "b" },
    annotations: { "fleetwright.dev/class-namespace": "public" },
  };
  const [{ members }, ...others] = await unitsOf(withTop({ meta }));
  const { metadata, spec } = members[0].object;
  expect(others).toEqual([]);
  expect(metadata).toEqual({ name: "orders", namespace: "shop", labels: { team: "a" } });
  expect(spec.clusterNetwork.services).toEqual({ cidrBlocks: ["10.96.0.0/12"] });
  expect(spec.topology.classRef).toEqual({ name: "standard", namespace: "public" });
  const annotations = { "run.tanzu.vmware.com/resolve-os-image": "os-name=ubuntu,os-version=22.04,os-arch=amd64" };
  expect(spec.topology.workers.machineDeployments).toEqual([
    { name: "web", class: "node-pool", replicas: 4, metadata: { annotations } },
    { name: "queue", class: "node-pool", replicas: 0, variables: { overrides: [{ name: "days", value: 9 }] } },
  ]);
});

test("clusters of two management clusters are not applied to one target", async () => {
  expect((await unitsOf(twin({ managementClusterName: "east" }))).map((unit) => unit.blockedBy())).toEqual([
    expect.stringContaining("east"),
  ]);
});

test.each([
  [{ [`${POOL}/spec/osImage/version`]: "24.04" }, { web: 4 }],
  [{ [`${T}/version`]: "v1.29.1" }, { "control plane": 3, web: 4, queue: 0 }],
  [{ [`${T}/variables/0/value`]: "large" }, { "control plane": 3, web: 4, queue: 0 }],
  [{ [`${T}/nodePools`]: FILES["cluster.yaml"].spec.topology.nodePools.toReversed() }, {}],
])("%j replaces %j", async (edits, expected) => {
  const [[before], [after]] = [await unitsOf({}), await unitsOf(edits)];
  const impact = impactOf(before.machines(), after.machines());
  expect(Object.fromEntries(impact.map(({ name, replaced }) => [name, replaced]))).toEqual(expected);
});

test.each([
  ["the default policy", 59, "progressing", {}],
  ["the default policy", 61, "failed", {}],
  ["no time limit", 6000, "progressing", setting("timeout", "0")],
  ["fail-on-timeout off", 61, "progressing", setting("fail-on-timeout", "false")],
  ["wait-for-kubeconfig off", 61, "ready", setting("wait-for-kubeconfig", "false")],
])("without a kubeconfig and with %s, a cluster after %i minutes is %s", async (_, minutes, expected, edits) => {
  const [unit] = await unitsOf(edits);
  const status = { conditions: [{ type: "Available", status: "True", lastTransitionTime: "2026-01-01T00:00:00Z" }] };
  const now = new Date(Date.UTC(2026, 0, 1, 0, minutes));
  expect(
    tanzu.health({ ...unit.members[0].object, status }, unit, { get: () => ({ state: "absent" }), list: () => [] }, now)
      .health,
  ).toBe(expected);
});

test.each([
  [5, "progressing"],
  [61, "failed"],
])("a repair that only a machine shows gets its full time: after %i minutes it is %s", async (minutes, expected) => {
  const [unit] = await unitsOf({});
  const { object } = unit.members[0];
  const status = { conditions: [{ type: "Available", status: "True", lastTransitionTime: "2025-01-01T00:00:00Z" }] };
  const metadata = {
    namespace: object.metadata.namespace,
    labels: { "cluster.x-k8s.io/cluster-name": object.metadata.name },
    deletionTimestamp: "2026-01-01T00:00:00Z",
  };
  const live = {
    get: () => ({ state: "absent" }),
    list: (kind) => (kind.startsWith("Machine.") ? [{ metadata }] : []),
  };
  const now = new Date(Date.UTC(2026, 0, 1, 0, minutes));
  expect(tanzu.health({ ...object, status }, unit, live, now).health).toBe(expected);
});
