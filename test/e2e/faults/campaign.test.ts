// Runs the daemon through seeded schedules of faults, and checks where it ends up.

import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { startDaemon } from "../../support/cli.ts";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { startGitServer } from "../../support/git-server.ts";
import {
  CAPI,
  CAPI_CRDS,
  capiCluster,
  configMap,
  INFRA,
  secret,
  settings,
  volumeClaim,
} from "../../support/objects.ts";
import { fleetOn } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";
import { git } from "../../support/repo.ts";
import { FAULTS } from "./faults.ts";

const MARKER = "marker-in-a-secret";
const NAMES = Object.keys(FAULTS);
const ROUND_MS = 400;
const CLUSTER_PARTS = {
  shop: [CAPI, "clusters"],
  "shop-infra": [`${INFRA}/v1`, "devclusters"],
  "shop-workers": [CAPI, "machinedeployments"],
  "shop-machines": [`${INFRA}/v1`, "devmachinetemplates"],
};
const [first, last = first] = (process.env.FAULT_SEEDS ?? `1-${NAMES.length / 2}`).split("-").map(Number);

/** Three commits, each under a fault. The first two faults take turns, so that a few seeds meet every kind. */
function scheduleOf(seed) {
  const round = fc.record({
    fault: fc.constantFrom(...NAMES),
    point: fc.nat(5),
    names: fc.subarray(["a", "b", "c", "d", "e"]),
    hasVolume: fc.boolean(),
  });
  const [{ leavesAt, isApproved }] = fc.sample(fc.record({ leavesAt: fc.nat(3), isApproved: fc.boolean() }), {
    seed,
    numRuns: 1,
    unbiased: true,
  });
  return fc.sample(round, { seed, numRuns: 3, unbiased: true }).map((each, index) => ({
    ...each,
    fault: index < 2 ? NAMES[(2 * seed + index) % NAMES.length] : each.fault,
    shop: index < leavesAt ? "wanted" : isApproved ? "approved" : "dropped",
  }));
}

function filesOf(ns, { names, hasVolume, shop }, edition) {
  return {
    ...settings({ approvals: shop === "approved" ? [{ delete: `Cluster.cluster.x-k8s.io/${ns}/shop` }] : [] }),
    "all.yaml": [
      ...(shop === "wanted" ? capiCluster("shop", ns) : []),
      secret("login", ns, { password: `${MARKER}-${edition}` }),
      ...["always", ...names].map((name) => configMap(name, ns, { edition: `v${edition}` })),
      ...(hasVolume ? [volumeClaim("volume", ns)] : []),
    ],
  };
}

describe.runIf(hasCluster)("under faults", () => {
  const cluster = useControlPlane();
  beforeAll(() => install(cluster, CAPI_CRDS));

  async function startWorld() {
    const repo = await fleetOn(cluster, (ns) => filesOf(ns, { names: ["a", "b"], hasVolume: true, shop: "wanted" }, 0));
    const { proxy, cache } = repo;
    const remote = await startGitServer(repo.origin);
    const where = ["--repo", remote.url, "--kubeconfig", proxy.kubeconfig, "--cache-dir", cache];
    const world = {
      cluster,
      repo,
      proxy,
      cache,
      remote,
      daemons: [],
      async restart() {
        await world.daemon?.stop("SIGKILL");
        world.daemon = await startDaemon([...where, "--interval", "100ms", "--schedule", "*/3 * * * * *"]);
        world.daemons.push(world.daemon);
      },
    };
    await world.restart();
    await expect.poll(() => repo.status()?.state).toBe("synced");
    return world;
  }

  test.each(Array.from({ length: last - first + 1 }, (_, index) => first + index))("seed %i", async (seed) => {
    const world = await startWorld();
    const { repo, proxy } = world;
    const schedule = scheduleOf(seed);
    const story = JSON.stringify(schedule);
    let tip = "";
    for (const [index, round] of schedule.entries()) {
      const end = await FAULTS[round.fault](world, round.point);
      tip = repo.push(filesOf(repo.ns, round, index + 1));
      await sleep(ROUND_MS);
      await end?.();
    }

    const { names, hasVolume, shop } = schedule.at(-1);
    await expect
      .poll(repo.status, { message: story, timeout: 60_000, interval: 200 })
      .toMatchObject({ revision: tip, state: expect.stringMatching(/^(?:synced|held)$/), failed: [], waiting: [] });
    const { held, units } = repo.status();
    const nameOf = (id) => id.split("/").at(-1);
    const kept = held
      .map(({ object }) => nameOf(object))
      .filter((name) => name !== "volume" && !(name in CLUSTER_PARTS));
    const wanted = ["always", ...names];
    const live = (await repo.live("configmaps")).items;

    // Only a rewritten history may leave the removal of an ordinary object unproven.
    if (!schedule.some(({ fault }) => fault === "forcePush")) expect(kept, story).toEqual([]);
    expect(live.map(({ metadata }) => metadata.name).sort(), story).toEqual([...wanted, ...kept].sort());
    expect(
      live.filter(({ metadata, data }) => wanted.includes(metadata.name) && data.edition !== "v3"),
      story,
    ).toEqual([]);
    expect(atob((await repo.live("secrets", "login")).data.password), story).toBe(`${MARKER}-3`);
    expect(
      units.map(({ name }) => nameOf(name)),
      story,
    ).toEqual(expect.arrayContaining(wanted));
    expect(held.length - kept.length, story).toBe((hasVolume ? 0 : 1) + (shop === "dropped" ? 4 : 0));

    for (const [name, [version, plural]] of Object.entries(CLUSTER_PARTS)) {
      const part = await cluster.get(`/apis/${version}/namespaces/${repo.ns}/${plural}/${name}`);
      expect(part === undefined, `${name} ${story}`).toBe(shop === "approved");
    }
    expect(
      proxy.writes().find((write) => write.startsWith("DELETE shop")),
      story,
    ).toBe(shop === "approved" ? "DELETE shop" : undefined);

    const inEveryCommit = ["a", "b"].filter((name) => schedule.every((round) => round.names.includes(name)));
    for (const name of ["always", "login", "volume", ...inEveryCommit])
      expect(proxy.writes(), story).not.toContain(`DELETE ${name}`);
    expect(() => world.daemons.map(({ logs }) => logs()), "every line of the log is JSON").not.toThrow();
    const everythingSaid = [
      git(repo.origin, "log", "--patch", "fleet-status"),
      JSON.stringify(await cluster.get("/api/v1/namespaces/fleetwright-system/configmaps")),
      ...world.daemons.map(({ stdout, stderr }) => stdout + stderr),
    ];
    expect(everythingSaid.join(), story).not.toMatch(new RegExp(`${MARKER}|${btoa(MARKER)}`));
  });
});
