// Measures how soon the web page is usable with 2,000 clusters and 20,000 servers, in real Chromium.

import { test } from "vitest";
import { startUi, useBrowser } from "../test/support/browser.ts";
import { clusterStatus, filesOf, repoWithStatuses, targetStatus } from "../test/support/statuses.ts";
import { median, RUNS } from "./measure.ts";

const open = useBrowser();
const range = (count) => Array.from({ length: count }, (_, index) => index);

/** 100 clusters of 9 machines, on 1,000 servers. One cluster has failed. */
function site(number) {
  const serverName = (index) => `s${number}-${index}`;
  const clusters = range(100).map((index) => {
    const name = `store-${number}-${index}`;
    const machines = range(9).map((each) => ({
      name: `${name}-${each}`,
      ready: true,
      phase: "Running",
      server: serverName(index * 10 + each),
    }));
    const failure = index === 0 && { health: "failed", message: "a node did not join" };
    return clusterStatus(name, { groups: [{ name: "web", ready: 9, wanted: 9, machines }], ...failure });
  });
  const servers = range(1000).map((index) => ({
    ...{ name: `Hardware.tinkerbell.org/eksa-system/${serverName(index)}`, provider: "tinkerbell", category: "server" },
    ...{
      health: "ready",
      message: "power on",
      details: { claim: index % 10 === 9 ? "free" : "a machine", power: "on" },
    },
  }));
  const racks = range(25).map((rack) => ({
    name: `r${rack}`,
    servers: range(40).map((each) => serverName(rack * 40 + each)),
  }));
  const pools = [{ name: `mgmt-${number}`, servers: 1000, used: 900, spares: [], racks, outOfService: [] }];
  return targetStatus({ target: `site-${number}`, units: [...clusters, ...servers], pools });
}

/** Until the element is there, and the browser has painted it. */
async function msUntilShown(page, act, selector) {
  const started = performance.now();
  await act();
  await page.waitForFunction((wanted) => document.querySelector(wanted), selector, { polling: "raf" });
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
  return performance.now() - started;
}

test("page", async () => {
  const { origin } = repoWithStatuses([{ files: filesOf(...range(20).map(site)) }]);
  const cluster = "unit?target=site-7&id=Cluster.x/shops/store-7-0";
  const works = {
    "the fleet": (page, url) => msUntilShown(page, () => page.goto(url, { waitUntil: "commit" }), "table a"),
    "the hardware": (page, url) =>
      msUntilShown(page, () => page.goto(`${url}#/hardware`, { waitUntil: "commit" }), ".servers a"),
    "a cluster": (page, url) =>
      msUntilShown(page, () => page.goto(`${url}#/${cluster}`, { waitUntil: "commit" }), "table a"),
    async "a search among the clusters"(page, url) {
      await page.goto(url);
      await page.locator("table a").first().waitFor();
      return msUntilShown(page, () => page.getByLabel("Search").fill("store-19-99"), 'table a[href$="store-19-99"]');
    },
  };
  console.log(`2,000 clusters and 20,000 servers, with a new server and an empty browser cache, median of ${RUNS}`);
  for (const [work, measure] of Object.entries(works)) {
    const times = [];
    while (times.length < RUNS) {
      const [ui, page] = [await startUi(origin), await open()];
      times.push(await measure(page, ui.url));
      await Promise.all([page.close(), ui.stop()]);
    }
    console.log(`  ${work.padEnd(32)} ${median(times).toFixed(0)} ms`);
  }
});
