// `npm run campaign`: runs a range of seeds, shrinks the histories that fail, and prints the figures.

import { expect, onTestFinished, test } from "vitest";
import { GUARDS } from "../../src/plan/guards/index.ts";
import { startControlPlane } from "../support/control-plane.ts";
import { THRIFTY_GO } from "../support/programs.ts";
import { embeddedStores, runCampaign } from "./campaign.ts";
import { serverStore } from "./world/server-store.ts";

const { CAMPAIGN_SEEDS = "1-200", CAMPAIGN_TARGET = "embedded", CAMPAIGN_WITHOUT, CAMPAIGN_SHRINK } = process.env;

/** Reads a list such as `1-200,512`. */
function seedsIn(text) {
  return text.split(",").flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
}

async function startedStore() {
  const cluster = await startControlPlane(THRIFTY_GO);
  onTestFinished(cluster.stop);
  return serverStore(cluster);
}

const STORES = {
  embedded: embeddedStores,
  server: async () => ({ west: await startedStore(), east: await startedStore() }),
};

test(`seeds ${CAMPAIGN_SEEDS} on the target ${CAMPAIGN_TARGET}`, { timeout: 0 }, async () => {
  const seeds = seedsIn(CAMPAIGN_SEEDS);
  const guards = GUARDS.filter(({ name }) => name !== CAMPAIGN_WITHOUT);
  expect(seeds, "CAMPAIGN_SEEDS must be like 1-200,512").not.toEqual([]);
  expect(Object.keys(STORES), "CAMPAIGN_TARGET is unknown").toContain(CAMPAIGN_TARGET);
  if (CAMPAIGN_WITHOUT) expect(GUARDS.map(({ name }) => name)).toContain(CAMPAIGN_WITHOUT);

  const stores = await STORES[CAMPAIGN_TARGET]();
  const print = (text) => process.stdout.write(`${text}\n`);
  const options = { stores, guards, shrinks: CAMPAIGN_SHRINK !== "no", onFailure: print };
  const { failures, figures } = await runCampaign(seeds, options);
  print(JSON.stringify(figures, undefined, 2));
  expect(failures.length, "histories that failed").toBe(0);
});
