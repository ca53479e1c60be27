// Checks on the embedded target what is remembered across renames and losses, and that plan says what sync then does.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { planOf } from "../../support/cli.ts";
import { SITE } from "../../support/eksa.ts";
import { fleetInDirectory } from "../../support/in-directory.ts";
import { annotated, configMap, namespace, settings } from "../../support/objects.ts";
import { heldNames } from "../../support/on-cluster.ts";
import { printedApprovals } from "../../support/pasting.ts";
import { writeFiles } from "../../support/repo.ts";

const id = (name) => `ConfigMap/default/${name}`;
const maps = (...names) => Object.fromEntries(names.map((name) => [`${name}.yaml`, configMap(name)]));

async function planned(fleet, changes) {
  writeFiles(fleet.work, changes);
  return planOf(fleet.work);
}

test.each([
  ["the target was suspended", [{ name: "default", suspend: "freeze" }], true],
  ["no pass ran in between", undefined, false],
])("a glob approval covers nothing that a later commit removed, though %s", async (_, targets, syncsBetween) => {
  const spec = { deletion: { limit: 0 }, approvals: [{ delete: "ConfigMap/*" }] };
  const fleet = fleetInDirectory({ ...settings({ deletion: { limit: 0 } }), ...maps("early", "late", "keep") });
  await fleet.sync();
  fleet.push({ "early.yaml": null, ...settings({ ...spec, ...(targets && { targets }) }) });
  if (syncsBetween) await fleet.sync();
  expect(heldNames(await fleet.change({ "late.yaml": null, ...settings(spec) }))).toEqual([id("late")]);
  expect(fleet.live(id("early"))).toBeUndefined();
});

test("what git drops while the inventory is lost is held, not left behind under synced", async () => {
  const fleet = fleetInDirectory(maps("dropped", "keep"));
  await fleet.sync();
  fleet.loseInventory();
  const held = await fleet.change({ "dropped.yaml": null });
  expect(held.status.held).toMatchObject([{ object: id("dropped"), reason: expect.stringContaining("had lost it") }]);
  const approved = await fleet.change(settings({ approvals: printedApprovals(held) }));
  expect([approved.status.state, fleet.live(id("dropped"))]).toEqual(["synced", undefined]);
});

test("plan holds what sync holds, and does not list as deleted what sync keeps", async () => {
  const kept = annotated(configMap("kept", "old"), { "helm.sh/resource-policy": "keep" });
  const fleet = fleetInDirectory({ ...maps("a"), "old.yaml": [namespace("old"), kept] });
  await fleet.sync();
  const plan = await planned(fleet, { "old.yaml": null, ...settings({ approvals: [{ delete: "Namespace/old" }] }) });
  const { status } = await fleet.change({});
  expect(plan.held.map(({ object, reason }) => ({ object, reason }))).toMatchObject(
    status.held.map(({ object, reason }) => ({ object, reason })),
  );
  expect(heldNames({ status })).toEqual(["Namespace/old"]);
  expect(plan.kept).toEqual([{ target: "default", object: "ConfigMap/old/kept" }]);
  expect(plan.changes.map(({ unit }) => unit)).toEqual(["Namespace/old"]);
});

test.each([
  ["target", (more) => settings({ targets: [{ name: "fra", ...more }] }, "shops"), "fra"],
  ["fleet", (more) => settings({ targets: [{ name: "default" }], ...more }, "retail"), "default"],
])("plan holds the rename of a %s, and with formerNames nothing changes", async (what, renamed, target) => {
  const fleet = fleetInDirectory({ ...SITE, ...settings({ targets: [{ name: "default" }] }, "shops") });
  await fleet.sync();
  const formerName = what === "target" ? "default" : "shops";
  const undeclared = await planned(fleet, renamed({}));
  expect([undeclared.changes, undeclared.held[0].reason]).toEqual([
    [],
    expect.stringContaining(`formerNames: ["${formerName}"]`),
  ]);

  expect(await planned(fleet, renamed({ formerNames: [formerName] }))).toMatchObject({ changes: [], held: [] });
  const result = await fleet.change({});
  expect([result.code, fleet.status(target).state]).toEqual([0, "synced"]);
  expect(existsSync(join(fleet.directory, "fra"))).toBe(false);
});

test("a target that is renamed twice goes on from its latest status, not from its first", async () => {
  const named = (name, ...formerNames) => settings({ targets: [{ name, formerNames }] });
  const fleet = fleetInDirectory({ ...maps("a"), ...named("first") });
  await fleet.sync();
  await fleet.change({ ...SITE, ...named("second", "first") });
  rmSync(fleet.directory, { recursive: true });
  await fleet.change(named("third", "first", "second"));
  expect(heldNames({ status: fleet.status("third") })).toContain("Cluster.anywhere.eks.amazonaws.com/fra/shop");
});
