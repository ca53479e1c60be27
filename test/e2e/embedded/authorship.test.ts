// Which commit a unit's change is put down to, and which commit it was applied from.

import { expect, test } from "vitest";
import { parse } from "yaml";
import { planOf } from "../../support/cli.ts";
import { syncedInDirectory } from "../../support/in-directory.ts";
import { capiCluster, configMap, settings } from "../../support/objects.ts";
import { writeFiles } from "../../support/repo.ts";

/** It opens for a minute on leap days. */
const CLOSED = { name: "default", windows: [{ start: "0 0 29 2 *", duration: "1m" }] };
const clusters = (a, b) => ({
  "clusters.yaml": [...capiCluster("a", "retail", { version: a }), ...capiCluster("b", "retail", { version: b })],
});
const unitIn = (status, name) => status.units.find((unit) => unit.name.endsWith(`/${name}`));

test("of several commits that arrive together, each unit gets the one that changed it", async () => {
  const fleet = await syncedInDirectory({ "maps.yaml": [configMap("a"), configMap("b"), configMap("c")] });
  const edited = (name) => configMap(name, undefined, { key: "new" });
  const first = fleet.push({ "maps.yaml": [edited("a"), configMap("b"), configMap("c")], "bad.yaml": "[" });
  await fleet.sync();
  const second = fleet.push({ "maps.yaml": [edited("a"), edited("b"), configMap("c")] });
  const { status } = await fleet.change({ "bad.yaml": null });
  expect(unitIn(status, "a").change).toMatchObject({ revision: first, author: "Test", subject: "change" });
  expect(unitIn(status, "b").change.revision).toBe(second);
  expect(unitIn(status, "c").change).toBeUndefined();
});

test("a change that waits keeps its commit while others edit the same file, and a revert cancels it", async () => {
  const fleet = await syncedInDirectory({ ...settings({ targets: [CLOSED] }), ...clusters("v1.33.1", "v1.33.1") });
  const upgrade = (await fleet.change(clusters("v1.34.0", "v1.33.1"))).status.revision;
  const { status } = await fleet.change(clusters("v1.34.0", "v1.33.2"));
  expect(unitIn(status, "a")).toMatchObject({
    change: { revision: upgrade },
    appliedFrom: fleet.first,
    applying: { state: "waiting" },
  });
  expect(status.rollouts.map(({ revision, state }) => [revision, state])).toEqual([
    [status.revision, "waiting"],
    [upgrade, "waiting"],
  ]);

  const reverted = (await fleet.change(clusters("v1.33.1", "v1.33.2"))).status;
  expect(reverted.rollouts.map(({ state }) => state)).toEqual(["waiting", "cancelled"]);
  expect(unitIn(reverted, "a").appliedFrom).toBeUndefined();
});

test.each(["fleetwright.yaml", "clusters.yaml"])("a rollout outlasts a commit that breaks %s", async (file) => {
  const upgraded = { ...settings({ targets: [CLOSED] }), ...clusters("v1.34.0", "v1.33.1") };
  const fleet = await syncedInDirectory({ ...upgraded, ...clusters("v1.33.1", "v1.33.1") });
  const upgrade = (await fleet.change(upgraded)).status.revision;
  fleet.push({ [file]: "[" });
  await fleet.sync();

  const { status } = await fleet.change(upgraded);
  expect(status.rollouts).toMatchObject([{ revision: upgrade, state: "waiting" }]);
});

test("the line that plan prints expedites the change in the same commit", async () => {
  const fleet = await syncedInDirectory({ ...settings({ targets: [CLOSED] }), ...clusters("v1.33.1", "v1.33.1") });
  writeFiles(fleet.work, clusters("v1.34.0", "v1.34.0"));
  const { waiting } = await planOf(fleet.work);
  const { status } = await fleet.change(settings({ targets: [CLOSED], approvals: parse(waiting[0].expedite) }));
  expect(unitIn(status, "a").applying).toBeUndefined();
  expect(status.waiting.map(({ expedite }) => expedite)).toEqual([waiting[1].expedite]);
});
