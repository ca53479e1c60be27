// The web page of `fleetwright ui` in Chromium when there is no data, old data, odd data or no connection.

import { renameSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { startUi, textOf, useBrowser, violationsOn } from "../../support/browser.ts";
import { programs } from "../../support/programs.ts";
import { createRepo } from "../../support/repo.ts";
import {
  clusterId,
  clusterStatus,
  filesOf,
  repoWithStatuses,
  targetStatus,
  UPGRADE,
  upgrading,
} from "../../support/statuses.ts";

const ONE_CLUSTER = targetStatus({ units: [clusterStatus("store-05")] });
const unitAt = (name) => `#/unit?${new URLSearchParams({ target: "ams", id: clusterId(name) })}`;
const repoWith = (...statuses) => repoWithStatuses(statuses.map((status) => ({ files: filesOf(status) })));

describe.runIf(programs.chromium)("fleetwright ui", () => {
  const open = useBrowser();

  test("before any report, each screen says what it is going to show", async () => {
    const { url } = await startUi(createRepo({ "README.md": "config" }).origin);
    const page = await open();
    for (const [place, text] of Object.entries({
      "": "Nothing has reported yet",
      rollouts: "There is no rollout",
      hardware: "No target has servers",
      decisions: "nothing to decide",
      history: "records no such event",
      "unit?target=ams&id=gone": "The fleet reports nothing of that name",
      constructor: "There is no such screen",
    })) {
      await page.goto(`${url}#/${place}`);
      await textOf(page.locator("main")).toContain(text);
    }
    expect(await violationsOn(page)).toEqual([]);
  });

  test("it says that it is loading, that the connection is lost, and recovers by itself", async () => {
    const { url } = await startUi(repoWith(ONE_CLUSTER).origin);
    const page = await open();
    const held = [];
    await page.route("**/api/fleet", (route) => held.push(route));
    await page.goto(url);
    await textOf(page.locator("main")).toContain("Loading the fleet");
    await page.unroute("**/api/fleet");
    await textOf(page.locator("main")).toContain("Nothing has failed");

    await page.context().setOffline(true);
    await textOf(page.getByRole("alert")).toContain("The connection is lost");
    await textOf(page.locator("main")).toContain("store-05");
    expect(await violationsOn(page)).toEqual([]);
    await page.getByRole("link", { name: "Hardware" }).click();
    await textOf(page.locator("main")).toContain("without a connection");
    await page.goBack();
    await textOf(page.locator("main")).toContain("store-05");

    await page.context().setOffline(false);
    await textOf(page.getByRole("alert")).toBe("");
  });

  test("it keeps the last data, and calls it stale, while the repository cannot be read", async () => {
    const { origin } = repoWith(ONE_CLUSTER);
    const page = await open((await startUi(origin)).url);
    await textOf(page.locator("main")).toContain("store-05");

    renameSync(origin, `${origin}-away`);
    await textOf(page.getByRole("alert")).toMatch(
      /The data is stale\. The status branch cannot be read\. What follows is from/,
    );
    await textOf(page.locator("main")).toContain("store-05");
    await page.getByRole("link", { name: "History" }).click();
    await textOf(page.locator("main")).toContain("The history cannot be read");
    expect(await violationsOn(page)).toEqual([]);

    renameSync(`${origin}-away`, origin);
    await textOf(page.locator("main")).toContain("new and ready");
    await textOf(page.locator("header").getByRole("alert")).toBe("");
  });

  test("it warns of a daemon that has stopped, and of a damaged status", async () => {
    const files = {
      ...filesOf(ONE_CLUSTER),
      "heartbeat.json": JSON.stringify({
        formatVersion: 1,
        targets: { ams: { at: "2020-01-01T00:00:00Z", every: "24h" } },
      }),
      "targets/lis/status.json": "{",
    };
    const page = await open((await startUi(repoWithStatuses([{ files }]).origin)).url);
    await textOf(page.getByRole("alert")).toMatch(
      /The daemon for ams has stopped.*targets\/lis\/status.json is damaged/,
    );
  });

  test("commits and source lines link to the forge, and a wait says until when", async () => {
    const next = upgrading({ health: "progressing", message: "replacing", source: { file: "sites/a b.csv", line: 7 } });
    next.waiting[0].until = "2031-01-04T02:00:00Z";
    const { origin } = repoWith(ONE_CLUSTER, { ...next, path: "fleet" });
    const { url } = await startUi(
      origin,
      "--forge",
      "gitlab",
      "--forge-url",
      "https://ops:a-token@git.example.com/ops/fleet",
    );
    const page = await open(url + unitAt("store-05"));

    const links = () => page.locator(".timeline a").evaluateAll((all) => all.map(({ href }) => href));
    await expect.poll(links).toContain(`https://git.example.com/ops/fleet/-/commit/${UPGRADE.revision}`);
    expect(await links()).toContain(
      `https://git.example.com/ops/fleet/-/blob/${UPGRADE.revision}/fleet/sites/a%20b.csv#L7`,
    );
    await page.goto(`${url}#/rollouts`);
    await textOf(page.getByRole("table")).toMatch(/It waits for the canary store-05\. 2031-01-04 02:00 UTC/);
  });

  test("what people have written stays text on every screen", async () => {
    const odd = '<img src=x onerror="alert(1)"><b>\u202e';
    const id = clusterId("store-05");
    const status = {
      ...upgrading({
        health: "failed",
        message: odd,
        details: { [odd]: odd },
        change: { ...UPGRADE, subject: odd, author: odd },
      }),
      fleet: odd,
      held: [{ object: id, reason: odd, approval: odd }],
      drift: [{ object: id, by: odd, at: odd, corrected: false, fields: [{ path: odd, live: odd }] }],
      pools: [{ name: odd, servers: 1, used: 0, spares: [], racks: [{ name: odd, servers: ["s"] }] }],
    };
    status.rollouts[0].subject = odd;
    status.units.push({ name: "Hardware.x/shops/s", provider: "x", category: "server", health: odd, message: odd });
    const { url } = await startUi(repoWith(status).origin);
    const page = await open();
    for (const place of ["#/", unitAt("store-05"), "#/rollouts", "#/hardware", "#/decisions", "#/history"]) {
      await page.goto(url + place);
      await textOf(page.locator("main")).toContain('<img src=x onerror="alert(1)"><b>\ufffd');
      expect(await page.locator("main img, b").count()).toBe(0);
      expect(await page.content()).not.toContain("\u202e");
    }
    expect(page.errors).toEqual([]);
  });
});
