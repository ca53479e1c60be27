// Checks on the embedded target that no machine goes or is replaced unasked, whatever is known of the past.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CLASSIC, TOPOLOGY } from "../../support/capi.ts";
import { under } from "../../support/charts.ts";
import { planOf } from "../../support/cli.ts";
import { edited } from "../../support/editing.ts";
import { inMode, RACK, SITE, servers, upgradeTo } from "../../support/eksa.ts";
import { fleetInDirectory, syncedInDirectory } from "../../support/in-directory.ts";
import { configMap, settings } from "../../support/objects.ts";
import { heldNames } from "../../support/on-cluster.ts";
import { CLOSED_WINDOWS, printedApprovals } from "../../support/pasting.ts";
import { git, writeFiles } from "../../support/repo.ts";

const SHOP = "Cluster.cluster.x-k8s.io/retail/shop";
const CLASS = "ClusterClass.cluster.x-k8s.io/retail/standard";
const POOLS = "cluster/topology/workers/machineDeployments";
const [WEB, GPU] = TOPOLOGY["cluster.yaml"].spec.topology.workers.machineDeployments;
const onTarget = (fields, spec) => settings({ targets: [{ name: "default", ...fields }], ...spec });
const poolsOf = (fleet) => fleet.live(SHOP).spec.topology.workers.machineDeployments;

/** Replaces the only commit, and loses the cache that still had it. */
function rewriteHistory(fleet, files) {
  writeFiles(fleet.work, files);
  git(fleet.work, "commit", "--all", "--amend", "--message", "rewritten");
  git(fleet.work, "push", "--force", fleet.origin, "main");
  rmSync(fleet.cache, { recursive: true });
}

describe("a pool that git lacks", () => {
  const withoutGpu = edited(TOPOLOGY, { [POOLS]: [WEB] });
  test.each([
    ["after a force-push", (fleet) => rewriteHistory(fleet, withoutGpu)],
    [
      "after the loss of the inventory",
      (fleet) => {
        fleet.loseInventory();
        fleet.push(withoutGpu);
      },
    ],
  ])("stays %s, until it is approved", async (_, happen) => {
    const fleet = await syncedInDirectory(TOPOLOGY);
    happen(fleet);
    const held = await fleet.sync();
    expect([held.status.state, poolsOf(fleet)]).toEqual(["held", [WEB, GPU]]);
    expect(printedApprovals(held)).toEqual([{ target: "default", delete: `${SHOP}#gpu` }]);
    const approved = await fleet.change(settings({ approvals: printedApprovals(held) }));
    expect([approved.status.state, poolsOf(fleet)]).toEqual(["synced", [WEB]]);
  });

  test("stays if someone added it by hand", async () => {
    const fleet = await syncedInDirectory(withoutGpu);
    fleet.edit(SHOP, ({ spec }) => spec.topology.workers.machineDeployments.push(GPU));
    expect([heldNames(await fleet.sync()), poolsOf(fleet)]).toEqual([[SHOP], [WEB, GPU]]);
  });
});

test("without the earlier commit, the rules on a change start from the live object, and scaling still goes", async () => {
  const fleet = await syncedInDirectory(TOPOLOGY);
  rewriteHistory(
    fleet,
    edited(TOPOLOGY, {
      "cluster/topology/version": "v1.30.1",
      "other/topology/workers/machineDeployments/0/replicas": 1,
    }),
  );
  const { status } = await fleet.sync();
  expect(status.held).toMatchObject([{ object: SHOP, reason: expect.stringContaining("v1.32.4") }]);
  expect(fleet.live(SHOP).spec.topology.version).toBe("v1.32.4");
  expect(fleet.live("Cluster.cluster.x-k8s.io/retail/lab").spec.topology.workers.machineDeployments[0].replicas).toBe(
    1,
  );
});

test("an ignored size stays with its pool when pools are inserted and reordered", async () => {
  const ignore = [
    { objects: "Cluster.cluster.x-k8s.io/*", fields: ["/spec/topology/workers/machineDeployments/*/replicas"] },
  ];
  const fleet = await syncedInDirectory({ ...TOPOLOGY, ...settings({ ignore }) });
  fleet.edit(SHOP, ({ spec }) => Object.assign(spec.topology.workers.machineDeployments[0], { replicas: 20 }));
  const batch = { name: "batch", class: "general", replicas: 1 };
  expect((await fleet.change(edited(TOPOLOGY, { [POOLS]: [batch, GPU, WEB] }))).status.state).toBe("synced");
  expect(poolsOf(fleet).map(({ name, replicas }) => `${name} ${replicas}`)).toEqual(["batch 1", "gpu 2", "web 20"]);
});

describe("an edit to a class", () => {
  const HOLDER = "class/workers/machineDeployments/0";
  const newTemplate = edited(TOPOLOGY, { [`${HOLDER}/infrastructure/templateRef/name`]: "large" });
  const templateOf = (fleet) => fleet.live(CLASS).spec.workers.machineDeployments[0].infrastructure.templateRef.name;

  test("waits for the window if it replaces machines, and not otherwise", async () => {
    const fleet = await syncedInDirectory({ ...TOPOLOGY, ...onTarget({ windows: CLOSED_WINDOWS }) });
    const harmless = edited(TOPOLOGY, { [`${HOLDER}/healthCheck/checks/nodeStartupTimeoutSeconds`]: 900 });
    expect((await fleet.change(harmless)).status.state).toBe("synced");
    expect([(await fleet.change(newTemplate)).status.state, templateOf(fleet)]).toEqual(["waiting", "small"]);
  });

  test("is held if it rolls more clusters than may go at once, and plan prints the waiver that works", async () => {
    const target = { rollout: { maxConcurrent: 1 } };
    const fleet = await syncedInDirectory({ ...TOPOLOGY, ...onTarget(target) });
    writeFiles(fleet.work, newTemplate);
    const plan = await planOf(fleet.work);
    const held = await fleet.change({});
    expect([held.status.held.map(({ approval }) => approval), templateOf(fleet)]).toEqual([
      [plan.held[0].approval],
      "small",
    ]);
    await fleet.change(onTarget(target, { approvals: printedApprovals(held) }));
    expect(templateOf(fleet)).toBe("large");
  });
});

test.each([
  ["whose Cluster is not in git", { cluster: undefined, mhc: undefined }],
  ["in an API version that we do not know", { "md/apiVersion": "cluster.x-k8s.io/v1beta9", mhc: undefined }],
])("a pool %s is counted by plan, and waits for the window", async (_, edits) => {
  const rules = { "cluster-api/missing-reference": "warning" };
  const files = edited({ ...CLASSIC, ...onTarget({ windows: CLOSED_WINDOWS }, { rules }) }, edits);
  const fleet = await syncedInDirectory(files);
  writeFiles(fleet.work, edited(files, { "md/template/spec/version": "v1.32.3" }));
  const plan = await planOf(fleet.work);
  expect(plan.changes.map(({ machines }) => machines.replaced)).toEqual([4]);
  expect((await fleet.change({})).status.state).toBe("waiting");
  expect(fleet.live("MachineDeployment.cluster.x-k8s.io/retail/web").spec.template.spec.version).toBe("v1.32.4");
});

describe("a server under a new name", () => {
  const hardware = (name) => `Hardware.tinkerbell.org/eksa-system/${name}`;
  const spare = (changes) => servers([...RACK, "type=spare"], { 9: changes });

  test.each([
    ["MAC", { hostname: "renamed", ip_address: "10.20.0.99", bmc_ip: "10.20.8.99" }],
    ["address", { hostname: "renamed", mac: "02:00:00:20:0b:01", bmc_ip: "10.20.8.99" }],
    ["BMC", { hostname: "renamed", mac: "02:00:00:20:0b:01", ip_address: "10.20.0.99" }],
  ])("is not created while the old one has its %s", async (identity, changes) => {
    const fleet = await syncedInDirectory({ ...SITE, "hardware.csv": spare({}) });
    const held = await fleet.change({ "hardware.csv": spare(changes) });
    expect(held.status.held).toContainEqual(
      expect.objectContaining({
        object: expect.stringContaining("renamed"),
        reason: expect.stringContaining(`It has the ${identity} `),
      }),
    );
    expect(fleet.live(hardware("renamed"))).toBeUndefined();
    const approved = await fleet.change(settings({ approvals: printedApprovals(held) }));
    expect([approved.status.state, fleet.live(hardware("node-9")), fleet.live(hardware("renamed"))?.kind]).toEqual([
      "synced",
      undefined,
      "Hardware",
    ]);
  });

  test("is not created on another target while the first one keeps it", async () => {
    const targets = ["ams", "lis"].map((name) => ({ name, context: name, paths: [name] }));
    const fleet = fleetInDirectory({
      ...settings({ targets }),
      "ams/hardware.csv": servers(["type=a"]),
      "ams/a.yaml": configMap("a"),
      "lis/a.yaml": configMap("a"),
    });
    await fleet.sync();
    await fleet.change({ "ams/hardware.csv": null, "lis/hardware.csv": servers(["type=a"]) });
    expect(fleet.status("lis").held[0].reason).toContain("on target ams, so it is the same server");
    expect(fleet.live(hardware("node-1"), "lis")).toBeUndefined();
    await fleet.change(settings({ targets, approvals: printedApprovals({ status: fleet.status("lis") }) }));
    expect(["ams", "lis"].map((target) => fleet.live(hardware("node-1"), target)?.kind)).toEqual([
      undefined,
      "Hardware",
    ]);
  });
});

test.each(["native", "rendered"])("in %s mode, a lost cluster stays known while its site is left out", async (mode) => {
  const site = under("site", SITE);
  const reading = (...paths) => edited(inMode(mode), { "fleetwright/targets/0/paths": paths });
  const fleet = fleetInDirectory({ ...site, "base/a.yaml": configMap("a"), ...reading("base", "site") });
  await fleet.sync();
  rmSync(join(fleet.directory, "default"), { recursive: true });
  const before = heldNames(await fleet.sync());
  expect(before.filter((id) => id.startsWith("Cluster."))).toHaveLength(1);
  await fleet.change(reading("base"));
  expect(heldNames(await fleet.change(reading("base", "site")))).toEqual(before);
  expect(before.map((id) => fleet.live(id)).filter(Boolean)).toEqual([]);
});

test("an approved teardown does not wait for a namesake in another namespace", async () => {
  const { "namespace.yaml": _, ...objects } = CLASSIC;
  const namesakes = Object.values(objects).map((object) => ({
    ...object,
    metadata: { ...object.metadata, namespace: "outlet" },
  }));
  const fleet = await syncedInDirectory({ ...CLASSIC, "outlet.yaml": namesakes });
  rmSync(fleet.file("Cluster.cluster.x-k8s.io/outlet/shop"));
  await fleet.change({
    ...Object.fromEntries(Object.keys(objects).map((file) => [file, null])),
    ...settings({ approvals: [{ delete: SHOP }] }),
  });
  expect(fleet.live(SHOP)).toBeUndefined();
});

describe("a rendered cluster", () => {
  const CONTROL_PLANE = "KubeadmControlPlane.controlplane.cluster.x-k8s.io/eksa-system/shop";
  const template = (number) =>
    `TinkerbellMachineTemplate.infrastructure.cluster.x-k8s.io/eksa-system/shop-control-plane-${number}`;
  const upgraded = edited(SITE, upgradeTo("1.33"));

  async function rendered() {
    const fleet = fleetInDirectory({ ...SITE, ...inMode("rendered") });
    await fleet.sync();
    return fleet;
  }

  test("is not taken below the version that someone gave it by hand", async () => {
    const fleet = await rendered();
    fleet.edit(CONTROL_PLANE, ({ spec }) => Object.assign(spec, { version: "v1.34.0" }));
    const { status } = await fleet.change(upgraded);
    expect(status.held).toMatchObject([{ reason: expect.stringContaining("lowered from v1.34.0 to v1.33.1") }]);
    expect(fleet.live(CONTROL_PLANE).spec.version).toBe("v1.34.0");
  });

  test("may have the deletion of its first template approved, since a later one may be in use", async () => {
    const fleet = await rendered();
    await fleet.change(upgraded);
    const { status } = await fleet.change(inMode("rendered", { approvals: [{ delete: template(1) }] }));
    expect(status.findings.map(({ rule }) => rule)).not.toContain("config/approval-in-wait");
  });

  test("still prunes its old template when it is upgraded after the inventory was lost", async () => {
    const fleet = await rendered();
    expect(fleet.live(template(1))).toBeDefined();
    fleet.loseInventory();
    const held = await fleet.change(upgraded);
    const { status } = await fleet.change(inMode("rendered", { approvals: printedApprovals(held) }));
    expect(fleet.live(template(2))).toBeDefined();
    // No controller runs here, so the deletion still waits for the workers.
    expect(status.waiting).toContainEqual({
      object: template(1),
      unit: "Cluster.cluster.x-k8s.io/eksa-system/shop",
      reason: expect.stringMatching(/^It is deleted once/),
    });
  });
});

test("a cluster that is held while the inventory is lost is still held once git drops it", async () => {
  const fleet = await syncedInDirectory(TOPOLOGY);
  fleet.loseInventory();
  const upgrade = await fleet.change(edited(TOPOLOGY, { "cluster/topology/version": "v1.33.0" }));
  expect(heldNames(upgrade)).toEqual([SHOP]);
  const removal = await fleet.change({ "cluster.yaml": null });
  expect(printedApprovals(removal)).toEqual([{ target: "default", delete: SHOP }]);
});

describe("a pool whose size was not git's until now", () => {
  const POOL = "MachineDeployment.cluster.x-k8s.io/retail/web";
  const bound = (name) => `cluster.x-k8s.io/cluster-api-autoscaler-node-group-${name}`;
  const scaled = (max) =>
    edited(CLASSIC, { "md/metadata/annotations": { [bound("min-size")]: "1", [bound(max)]: "50" } });
  const ignore = [{ objects: POOL, fields: ["/spec/replicas"] }];

  test.each([
    ["an ignore rule is removed", { ...CLASSIC, ...settings({ ignore }) }, settings({})],
    ["the autoscaler's annotation is misspelt", scaled("max-size"), scaled("maxsize")],
  ])("does not shrink unasked when %s", async (_, before, after) => {
    const fleet = await syncedInDirectory(before);
    fleet.edit(POOL, (pool) => Object.assign(pool.spec, { replicas: 40 }));
    const held = await fleet.change(after);
    expect([held.status.state, fleet.live(POOL).spec.replicas]).toEqual(["held", 40]);
    await fleet.change(settings({ approvals: printedApprovals(held) }));
    expect(fleet.live(POOL).spec.replicas).toBe(4);
  });
});

test("a cluster whose file moves to another target is not built a second time", async () => {
  const targets = ["a", "b"].map((name) => ({ name, context: name, paths: [name] }));
  const at = (folder, isThere) =>
    Object.fromEntries(
      Object.entries(TOPOLOGY).map(([file, content]) => [`${folder}/${file}`, isThere ? content : null]),
    );
  const others = { "a/keep.yaml": configMap("keep"), "b/keep.yaml": configMap("keep") };
  const fleet = fleetInDirectory({ ...settings({ targets }), ...others, ...at("a", true) });
  await fleet.sync();
  await fleet.change({ ...at("a", false), ...at("b", true) });
  expect([fleet.live(SHOP, "a")?.kind, fleet.live(SHOP, "b")]).toEqual(["Cluster", undefined]);
  expect(fleet.status("b").held.find(({ object }) => object === SHOP).reason).toContain("on target a");
});

test("a pool is still judged by the rules on a change when its cluster is renamed", async () => {
  const fleet = await syncedInDirectory(edited(CLASSIC, { mhc: undefined }));
  const renamed = {
    "cluster/metadata/name": "store",
    "md/clusterName": "store",
    "md/template/spec/clusterName": "store",
  };
  const { status } = await fleet.change(edited(CLASSIC, { mhc: undefined, ...renamed }));
  expect(status.held.map(({ reason }) => reason)).toContainEqual(expect.stringContaining("clusterName is immutable"));
  expect(fleet.live("Cluster.cluster.x-k8s.io/retail/store")).toBeUndefined();
});

test("a cluster stays, approved or not, while one of its pools is marked to be kept", async () => {
  const marked = edited(CLASSIC, { "md/metadata/annotations": { "fleetwright.dev/prune": "false" } });
  const fleet = await syncedInDirectory({ ...marked, "keep.yaml": configMap("keep") });
  const removed = Object.fromEntries(Object.keys(marked).map((file) => [file, null]));
  await fleet.change(removed);
  const { status } = await fleet.change(settings({ approvals: [{ delete: SHOP }] }));
  expect(status.held.find(({ object }) => object === SHOP).reason).toContain("marked to be kept");
  expect(fleet.live(SHOP)).toBeDefined();
});
