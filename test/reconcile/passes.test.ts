// Runs real passes on the embedded target, through commits and crashes.

import fc from "fast-check";
import { expect, test } from "vitest";
import { openDirectoryBackend } from "../../src/backends/directory/index.ts";
import { syncOnce } from "../../src/controller/sync-once.ts";
import { configuredTargets } from "../../src/controller/target-set.ts";
import { idMatcher } from "../../src/lib/kube/object.ts";
import { publish } from "../../src/publish/status-branch.ts";
import { parseStatuses } from "../../src/publish/status-files.ts";
import { openClone } from "../../src/source/clone.ts";
import { openRemote } from "../../src/source/remote.ts";
import { openStatusBranch } from "../../src/source/status-branch.ts";
import { loader } from "../support/check.ts";
import { branchInMemory } from "../support/in-memory.ts";
import { annotated, capiCluster, configMap, settings, volumeClaim } from "../support/objects.ts";
import { scratch } from "../support/programs.ts";
import { createRepo } from "../support/repo.ts";
import { runs } from "../support/runs.ts";

const { signal } = new AbortController();

/** Real passes on the embedded target, over commits that are kept in memory. */
function simulate() {
  const folder = scratch();
  const { commit, latest, dependencies } = branchInMemory(loader);
  const calls = [];
  let writesLeft = Number.POSITIVE_INFINITY;

  async function open() {
    const target = openDirectoryBackend(folder);
    const mortal =
      (name) =>
      async (...args) => {
        if (writesLeft-- <= 0) throw new Error("killed");
        calls.push([name, args[0].metadata?.name]);
        return target[name](...args);
      };
    return { ...target, apply: mortal("apply"), remove: mortal("remove"), saveInventory: mortal("saveInventory") };
  }
  const targets = configuredTargets((config) => ({ config, connectionKey: "", open }), []);

  return {
    calls,
    commit,
    async pass(dieAfter = Number.POSITIVE_INFINITY) {
      [writesLeft, calls.length] = [dieAfter, 0];
      return (await syncOnce(dependencies, { targets, head: await latest(signal), published: new Map(), signal }))[0]
        .status;
    },
    async liveNames(kinds = ["ConfigMap", "PersistentVolumeClaim"]) {
      const live = await openDirectoryBackend(folder).observe();
      return kinds.flatMap((kind) => live.list(kind).map(({ metadata }) => metadata.name)).sort();
    },
  };
}

test("through any commits and crashes: nothing wanted or protected is deleted, nothing is orphaned, and it converges", async () => {
  const commit = fc.record({
    names: fc.subarray(["a", "b", "c", "d", "claim-1", "claim-2"]),
    folder: fc.constantFrom("one", "two"),
    mode: fc.constantFrom("x", "z"),
    broken: fc.constantFrom(false, false, false, true),
    dieAfter: fc.option(fc.nat(5), { nil: undefined, freq: 2 }),
  });
  const filesOf = ({ names, folder, mode, broken }) => ({
    ...settings({ deletion: { limit: 2 } }),
    ...Object.fromEntries(
      names.map((name) => [
        `${folder}/${name}.yaml`,
        name.startsWith("claim") ? volumeClaim(name) : configMap(name, undefined, { mode }),
      ]),
    ),
    ...(broken && { "bad.yaml": "a: [" }),
  });
  let deletions = 0;

  const property = fc.asyncProperty(fc.array(commit, { minLength: 2, maxLength: 6 }), async (history) => {
    const fleet = simulate();
    for (const step of history) {
      fleet.commit(filesOf(step));
      await fleet.pass(step.dieAfter);
      const removed = fleet.calls.filter(([call]) => call === "remove").map(([, name]) => name);
      deletions += removed.length;
      expect(removed.filter((name) => step.broken || step.names.includes(name) || name.startsWith("claim"))).toEqual(
        [],
      );
      expect(removed.length).toBeLessThanOrEqual(2);
    }
    const last = { ...history.at(-1), broken: false };
    fleet.commit(filesOf(last));
    const { held, failed, waiting } = await fleet.pass();
    expect([failed, waiting]).toEqual([[], []]);
    expect(await fleet.liveNames()).toEqual(
      [...last.names, ...held.map(({ object }) => object.split("/").at(-1))].sort(),
    );
    await fleet.pass();
    expect(fleet.calls).toEqual([]);
  });
  await fc.assert(property, { seed: 4, numRuns: runs(80) });
  expect(deletions).toBeGreaterThan(runs(10));
});

test("through any commits and crashes: a cluster goes only by its name and root first, and what is marked to keep stays", async () => {
  const SHOP = "Cluster.cluster.x-k8s.io/retail/shop";
  const commit = fc.record({
    hasShop: fc.boolean(),
    hasKeepsake: fc.boolean(),
    approval: fc.constantFrom(undefined, "*", "Cluster.cluster.x-k8s.io/*", SHOP, `${SHOP}s`),
    limit: fc.constantFrom(0, 10),
    dieAfter: fc.option(fc.nat(4), { nil: undefined, freq: 2 }),
  });
  const filesOf = ({ hasShop, hasKeepsake, approval, limit }) => ({
    ...settings({ deletion: { limit }, approvals: approval ? [{ delete: approval }] : [] }),
    "always.yaml": configMap("always"),
    ...(hasShop && { "shop.yaml": capiCluster("shop", "retail") }),
    ...(hasKeepsake && { "keepsake.yaml": annotated(configMap("keepsake"), { "fleetwright.dev/prune": "false" }) }),
  });
  let teardowns = 0;

  const property = fc.asyncProperty(fc.array(commit, { minLength: 2, maxLength: 6 }), async (history) => {
    const fleet = simulate();
    for (const step of history) {
      const hadRoot = (await fleet.liveNames(["Cluster.cluster.x-k8s.io"])).length > 0;
      fleet.commit(filesOf(step));
      await fleet.pass(step.dieAfter);
      const removed = fleet.calls.filter(([call]) => call === "remove").map(([, name]) => name);
      const isApproved = !step.hasShop && step.approval === SHOP;
      expect(removed.filter((name) => step.hasShop || !name.startsWith("shop"))).toEqual([]);
      if (hadRoot && removed.length > 0) expect([isApproved, removed[0]]).toEqual([true, "shop"]);
      if (!isApproved) expect(removed.filter((name) => name !== "shop-machines")).toEqual([]);
      teardowns += Number(removed.includes("shop"));
    }
  });
  await fc.assert(property, { seed: 4, numRuns: runs(100) });
  expect(teardowns).toBeGreaterThanOrEqual(runs(5));
});

test("hazard: a hundred idle passes make no commit and no write", async () => {
  const fleet = simulate();
  const repo = createRepo({ "README.md": "" });
  const branch = openStatusBranch(openClone(openRemote(repo.origin, {}), scratch(), { shallow: true }), "fleet-status");
  fleet.commit({ "a.yaml": configMap("a") });
  for (let pass = 0; pass <= 100; pass++) {
    await publish(branch, { statuses: [await fleet.pass()] }, signal);
    expect(fleet.calls.length > 0).toBe(pass === 0);
  }
  expect([repo.statusLog().length, parseStatuses(await branch.read(signal)).get("default").state]).toEqual([
    1,
    "synced",
  ]);
});

test("a glob matches as the regular expression that it stands for", () => {
  const text = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
  const property = fc.property(
    text("ab/*"),
    text("ab/"),
    (glob, id) => idMatcher([glob])(id) === new RegExp(`^${glob.replaceAll("*", ".*")}$`).test(id),
  );
  fc.assert(property, { seed: 5, numRuns: 3000 });
});
