// What the web page's data says about holds, servers and add-ons.

import { expect, test } from "vitest";
import { approvalLine } from "../../src/model/approvals.ts";
import { decisionsView } from "../../src/views/decisions.ts";
import { fleetView } from "../../src/views/fleet.ts";
import { hardwareView } from "../../src/views/hardware.ts";
import { unitView } from "../../src/views/unit.ts";
import { clusterId, clusterStatus, targetStatus } from "../support/statuses.ts";

const SHOP = clusterId("shop");
const fleetOf = (...statuses) => ({ statuses: statuses.map(targetStatus) });
const server = (name, claim) => ({
  ...{ name: `Hardware.x/system/${name}`, category: "server", health: "ready", message: "" },
  ...(claim && { details: { claim } }),
});

test.each([
  ["a cluster's deletion", { delete: SHOP }, "The cluster shop is deleted, with its 3 machines"],
  ["a pool's deletion", { delete: `${SHOP}#gpu` }, "The pool gpu of cluster shop is deleted"],
  ["a re-creation", { recreate: SHOP, was: "1" }, "there are then two of it"],
  ["a replacement", { replace: "Hardware.x/system/web-1", was: "1" }, "The machine on the server web-1 is deleted"],
  ["a waiver", { waive: "sync/unasked-replacement", unit: SHOP, to: '"' }, "breaks the rule sync/unasked-replacement"],
])("the consequence of %s is spelt out", (_, approval, words) => {
  const held = [
    { object: "Template.x/shops/shop", unit: SHOP, reason: "It goes with the cluster." },
    { object: SHOP, reason: "It is held.", approval: approvalLine({ target: "ams", ...approval }) },
  ];
  const decisions = decisionsView(fleetOf({ units: [clusterStatus("shop")], held }));
  expect(decisions).toMatchObject([{ reason: "It is held.", consequence: expect.stringContaining(words) }]);
});

test("a status without racks still shows each server in its pool", () => {
  const pools = [{ name: "mgmt", servers: 3, used: 1, spares: [{ group: "shop/web", spare: 0 }] }];
  const [pool, ...others] = hardwareView(
    fleetOf({ pools, units: [server("a", "shop-1"), server("b", "free"), server("c")] }),
  );
  expect(others).toEqual([]);
  expect(pool).toMatchObject({ name: "mgmt", withoutSpare: ["shop/web"] });
  expect(pool.racks[0].servers.map(({ use }) => use)).toEqual(["used", "spare", "unknown"]);
});

test("a cluster does not get the add-ons of its namesake in another namespace", () => {
  const other = { ...clusterStatus("shop"), name: "Cluster.x/labs/shop" };
  const fleet = fleetOf({ units: [clusterStatus("shop"), other] }, { target: "ams.shops.shop", parent: "ams" });
  expect(unitView(fleet, "ams", SHOP).addons.target.name).toBe("ams.shops.shop");
  expect(unitView(fleet, "ams", other.name).addons).toBeUndefined();
});

test("a retired target raises no concern, and its clusters are not listed", () => {
  const view = fleetView(fleetOf({ retired: true, units: [clusterStatus("shop", { health: "failed" })] }));
  expect(view).toMatchObject({ attention: [], clusters: [], targets: [{ state: "retired" }] });
});

test("an error in a commit comes with its line and its fix", () => {
  const findings = [{ severity: "error", file: "a.yaml", line: 7, message: "It is a boolean", fix: "Quote it." }];
  const { attention } = fleetView(fleetOf({ state: "invalid", findings }));
  expect(attention[1]).toMatchObject({ source: { file: "a.yaml", line: 7 }, nextStep: "Quote it." });
});

test("an error in the settings is told of once for all targets, and promises no healing", () => {
  const findings = [{ severity: "error", file: "fleetwright.yaml", line: 21, message: "It is no map", fix: "Indent." }];
  const statuses = ["a", "b", "c", "d"].map((target) => ({ target, state: "invalid", findings }));
  expect(fleetView(fleetOf(...statuses)).attention).toMatchObject([
    { target: "a, b, c and 1 more", nextStep: expect.stringContaining("drift may go uncorrected") },
    { target: "a, b, c and 1 more", source: { file: "fleetwright.yaml", line: 21 } },
  ]);
});

test("the next step for a failed machine follows what was done about its server", () => {
  const machines = [{ name: "web-x", ready: false, server: "a", condition: { message: "disk error" } }];
  const units = [
    clusterStatus("shop", { health: "failed", message: "A machine failed", groups: [{ name: "web", machines }] }),
    { ...server("a", "web-x"), source: { file: "south/hardware.csv", line: 4 } },
  ];
  const before = fleetView(fleetOf({ units }));
  expect(before.attention[0].nextStep).toContain("its row in `south/hardware.csv:4`");
  expect(before.clusters[0].note).toContain("disk error");

  const after = fleetView(fleetOf({ units, pools: [{ name: "mgmt", spares: [], outOfService: ["a"] }] }));
  expect(after.attention[0].nextStep).toMatch(/^The server a is marked out of service/);
});
