// Checks the deletion guards on the embedded target.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fleetInDirectory, syncedInDirectory } from "../../support/in-directory.ts";
import { annotated, configMap, csv, custom, row, secret, settings, volumeClaim } from "../../support/objects.ts";
import { heldNames } from "../../support/on-cluster.ts";

const id = (name) => `ConfigMap/default/${name}`;
const maps = (...names) => Object.fromEntries(names.map((name) => [`${name}.yaml`, configMap(name.split("/").at(-1))]));
const gone = (...names) => Object.fromEntries(names.map((name) => [`${name}.yaml`, null]));

test("over the limit all are held; approving one releases only it; a higher limit releases the rest", async () => {
  const limited = (more) => settings({ deletion: { limit: 2 }, ...more });
  const fleet = await syncedInDirectory({ ...limited(), ...maps("a", "b", "c", "keep") });
  expect(heldNames(await fleet.change(gone("a", "b", "c")))).toEqual(["a", "b", "c"].map(id));
  expect(heldNames(await fleet.change(limited({ approvals: [{ delete: id("a") }] })))).toEqual(["b", "c"].map(id));
  expect(heldNames(await fleet.change(limited()))).toEqual(["b", "c"].map(id));
  expect([fleet.live(id("a")), fleet.live(id("b"))?.kind]).toEqual([undefined, "ConfigMap"]);
  expect((await fleet.change(settings({}))).status.state).toBe("synced");
  expect(fleet.live(id("b"))).toBeUndefined();
});

test("a glob covers what was up for deletion when it arrived, and nothing later", async () => {
  const fleet = await syncedInDirectory({ ...settings({ deletion: { limit: 0 } }), ...maps("a", "b", "c", "keep") });
  await fleet.change(gone("a"));
  const approved = await fleet.change({
    ...gone("b"),
    ...settings({ deletion: { limit: 0 }, approvals: [{ delete: "ConfigMap/*" }] }),
  });
  expect([approved.code, fleet.live(id("a")), fleet.live(id("b"))]).toEqual([0, undefined, undefined]);
  expect(heldNames(await fleet.change(gone("c")))).toEqual([id("c")]);
});

test.each([
  ["PersistentVolumeClaim/default/a", volumeClaim("a")],
  [
    "Kustomization.kustomize.toolkit.fluxcd.io/x/a",
    custom("kustomize.toolkit.fluxcd.io/v1", "Kustomization", ["a", "x"], {
      interval: "1m",
      prune: true,
      sourceRef: { kind: "GitRepository", name: "a" },
    }),
  ],
  [
    "Application.argoproj.io/x/a",
    custom("argoproj.io/v1alpha1", "Application", ["a", "x"], { project: "a", destination: {} }),
  ],
  ["ClusterDeployment.hive.openshift.io/x/a", custom("hive.openshift.io/v1", "ClusterDeployment", ["a", "x"])],
  [
    "RKE2ControlPlane.controlplane.cluster.x-k8s.io/x/a",
    custom("controlplane.cluster.x-k8s.io/v1beta1", "RKE2ControlPlane", ["a", "x"]),
  ],
  ["Database.example.com/x/a", custom("example.com/v1", "Database", ["a", "x"])],
])("%s goes only by its exact name", async (name, object) => {
  const approving = (approval) =>
    settings({ deletion: { protect: ["Database.example.com/*"] }, approvals: [{ delete: approval }] });
  const fleet = await syncedInDirectory({ ...maps("keep"), "a.yaml": object });
  expect(heldNames(await fleet.change({ "a.yaml": null, ...approving("*") }))).toEqual([name]);
  expect([(await fleet.change(approving(name))).code, fleet.live(name)]).toEqual([0, undefined]);
});

test("an object marked not to be pruned is let go, and stays", async () => {
  const fleet = await syncedInDirectory({
    ...maps("keep"),
    "a.yaml": annotated(configMap("a"), { "fleetwright.dev/prune": "false" }),
  });
  const { code, status } = await fleet.change(gone("a"));
  expect([code, status.units.length, fleet.live(id("a"))?.kind]).toEqual([0, 1, "ConfigMap"]);
});

const twoTargets = (more) =>
  settings({
    targets: [
      { name: "default", paths: ["one"] },
      { name: "other", paths: ["two"] },
    ],
    ...more,
  });

test.each([
  ["is excluded", twoTargets({ exclude: ["one/a.yaml"] })],
  ["leaves every target", { ...gone("one/a"), ...maps("attic/a") }],
  ["moves to another target", { ...gone("one/a"), ...maps("two/a") }],
  ["gets a kustomization", { ...gone("one/a"), ...maps("one/app/a"), "one/app/kustomization.yaml": "resources: []" }],
  ["is hidden behind ...", { "one/a.yaml": "a: 1\n...\nb: 2\n" }],
])("an object whose file %s is held", async (_, changes) => {
  const fleet = await syncedInDirectory({ ...twoTargets(), ...maps("one/a", "one/keep", "two/keep") });
  expect(heldNames(await fleet.change(changes))).toEqual([id("a")]);
});

test("another target's namesake is no move", async () => {
  const fleet = await syncedInDirectory({ ...twoTargets(), ...maps("one/a", "one/keep", "two/a") });
  expect((await fleet.change(gone("one/a"))).code).toBe(0);
  expect([fleet.live(id("a")), fleet.live(id("a"), "other")?.kind]).toEqual([undefined, "ConfigMap"]);
});

test("removing a target deletes nothing, and its report says so", async () => {
  const fleet = await syncedInDirectory({ ...twoTargets(), ...maps("one/a", "two/b") });
  await fleet.change({ ...settings({ targets: [{ name: "default", paths: ["one"] }] }), two: null });
  expect([fleet.live(id("b"), "other")?.kind, fleet.status("other").retired]).toEqual(["ConfigMap", true]);
});

test("pointing --path at another folder deletes nothing", async () => {
  const fleet = fleetInDirectory(maps("one/a", "two/b"));
  await fleet.sync("--path", "one");
  expect(heldNames(await fleet.sync("--path", "two"))).toEqual([id("a")]);
});

test("a broken file stops its own target alone; broken settings stop all, and heal nothing", async () => {
  const fleet = await syncedInDirectory({ ...twoTargets(), ...maps("one/a", "two/b") });
  await fleet.change({ "one/bad.yaml": "a: [", ...maps("one/new", "two/new") });
  expect([fleet.status().state, fleet.live(id("new")), fleet.status("other").state]).toEqual([
    "invalid",
    undefined,
    "synced",
  ]);

  fleet.edit(id("b"), (object) => Object.assign(object.data, { mode: "by-hand" }), "other");
  await fleet.change({ "fleetwright.yaml": "spec: [" });
  expect(fleet.status("other")).toMatchObject({
    state: "invalid",
    findings: [{ file: "fleetwright.yaml" }],
    drift: [{ corrected: false }],
  });
  expect(fleet.live(id("b"), "other").data.mode).toBe("by-hand");
});

test("a Secret that servers share stays while one of them needs it", async () => {
  const shared = (number) => `${row(number, { bmc_username: "", bmc_password: "" })},login`;
  const content = csv(shared(1), shared(2)).replace("vlan_id", "vlan_id,bmc_secret");
  const fleet = await syncedInDirectory({
    "hardware.csv": content,
    "s.yaml": secret("login", "eksa-system", { password: "x" }),
  });
  const { status } = await fleet.change({ "s.yaml": null });
  expect(status.held).toEqual([
    { object: "Secret/eksa-system/login", reason: expect.stringContaining("needed by Machine") },
  ]);
});

test("with drift: report, a new secret value in git is applied, and one set by hand is left", async () => {
  const password = (value) => ({ "s.yaml": secret("s", undefined, { password: value }) });
  const fleet = await syncedInDirectory({
    ...settings({ targets: [{ name: "default", drift: "report" }] }),
    ...password("one"),
  });
  const live = () => atob(fleet.live("Secret/default/s").data.password);
  await fleet.change(password("two"));
  expect(live()).toBe("two");
  fleet.edit("Secret/default/s", (object) => Object.assign(object.data, { password: btoa("three") }));
  expect([(await fleet.change(maps("other"))).status.state, live()]).toEqual(["drifted", "three"]);
});

test("the embedded target keeps what others add, drops what git drops, and leaves a garbled file alone", async () => {
  const fleet = await syncedInDirectory({ "a.yaml": configMap("a", undefined, { mode: "a", old: "x" }) });
  fleet.edit(id("a"), (object) => Object.assign(object.data, { theirs: "y" }));
  await fleet.change(maps("a"));
  expect(fleet.live(id("a")).data).toEqual({ mode: "a", theirs: "y" });
  writeFileSync(fleet.file(id("a")), "a: [");
  expect((await fleet.sync()).status.failed[0].reason).toContain("Mend the file");
  rmSync(fleet.file(id("a")));
  expect((await fleet.sync()).status.drift).toMatchObject([{ fields: [], corrected: true }]);
});

test.each([
  ["damaged", () => "{"],
  ["newer", (text) => text.replace('"formatVersion":1', '"formatVersion":2')],
])("a %s inventory stops the target", async (cause, change) => {
  const fleet = await syncedInDirectory(maps("a", "keep"));
  const file = join(fleet.directory, "default", ".fleetwright", "inventory");
  writeFileSync(file, change(readFileSync(file, "utf8")));
  expect(await fleet.change(gone("a"))).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  expect(fleet.live(id("a"))).toBeDefined();
});
