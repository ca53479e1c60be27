// The campaign's short run on the embedded target, and the tests of the campaign itself.

import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { expect, test } from "vitest";
import { GUARDS } from "../../src/plan/guards/index.ts";
import { embeddedStores, runCampaign } from "./campaign.ts";
import { ITEMS_OF } from "./fleet/first.ts";
import { historyOf } from "./history.ts";
import { runHistory } from "./run.ts";
import { shrink } from "./shrink.ts";

test("a history of each provider breaks no rule", async () => {
  const providers = Object.keys(ITEMS_OF);
  const seeds = providers.map((_, index) => index + 1);
  const { failures, figures } = await runCampaign(seeds, { stores: embeddedStores(), guards: GUARDS });
  expect(failures).toEqual([]);
  expect(Object.keys(figures.providers).sort()).toEqual(providers.sort());
});

test("a blocked member of someone else's cluster is not deleted without its root", async () => {
  const steps = [
    { kind: "markHandsOff", seed: "2341.0", isSynced: true },
    { kind: "followReport", seed: "2341.1", isSynced: false },
    { kind: "removeCluster", seed: "2341.3", isSynced: true },
  ];
  const history = { seed: 2341, setup: { providers: ["classic"], clusterCount: 1, earlierOwner: "kubectl" }, steps };
  const { breach, taken } = await runHistory(history, { stores: embeddedStores(), guards: GUARDS });
  expect(breach).toBeUndefined();
  expect(taken.length).toEqual(steps.length);
});

test("a failing history shrinks to the step and the settings that break the rule", async () => {
  const options = { stores: embeddedStores(), guards: GUARDS.filter(({ name }) => name !== "approvals") };
  const kinds = ["editConfigMap", "renameFile", "removeVolume", "loseCache"];
  const history = {
    seed: 0,
    setup: { providers: ["kubernetes", "topology"], clusterCount: 2, windows: true },
    steps: kinds.map((kind) => ({ kind, seed: kind, isSynced: true })),
  };

  const shrunk = await shrink(history, await runHistory(history, options), options);

  expect(shrunk.run.breach.rule).toBe("protected-deleted");
  expect(shrunk.history.steps.map(({ kind }) => kind)).toEqual(["removeVolume"]);
  expect(shrunk.history.setup).toEqual({ providers: ["kubernetes"], clusterCount: 1, windows: false });
});

test("a seed always gives the same history, and another seed another", () => {
  expect(historyOf(7)).toEqual(historyOf(7));
  expect(historyOf(7).steps.map(({ kind }) => kind)).not.toEqual(historyOf(16).steps.map(({ kind }) => kind));
});

test("the checker imports no file from outside its folder", () => {
  const folder = join(import.meta.dirname, "checker");
  const files = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".ts"));
  const imported = files.flatMap((name) => {
    const file = join(folder, name);
    const paths = readFileSync(file, "utf8").matchAll(/(?:from |import\()"(\.[^"]*)"/g);
    return [...paths].map(([, path]) => resolve(dirname(file), path));
  });
  expect(imported).not.toEqual([]);
  expect(imported.filter((path) => !path.startsWith(folder + sep))).toEqual([]);
});
