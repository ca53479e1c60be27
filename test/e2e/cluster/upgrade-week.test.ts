// Ten clusters go through a failing canary, a revert and an unrelated outage.
// At each moment, the page, `get clusters`, the metrics and the notifications must agree with the API server.

import { text } from "node:stream/consumers";
import { beforeAll, describe, expect, test } from "vitest";
import { BARE_METAL_CRDS } from "../../support/bare-metal.ts";
import { fleetwright } from "../../support/cli.ts";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { serveForTest } from "../../support/http-server.ts";
import { CAPI, crd, namespace, settings } from "../../support/objects.ts";
import { fleetOn } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";
import { HARDWARE, playStores, TEN_STORES as STORES } from "../../support/store-controllers.ts";
import { CANARY, storesAt } from "../../support/stores.ts";

const BYSTANDER = "store-08";
const storeFiles = (names, version) => storesAt(version, names, 1);
const OTHERS = STORES.filter((name) => name !== CANARY);
const SETTINGS = settings({ targets: [{ name: "default", rollout: { first: [`*/${CANARY}`], maxConcurrent: 3 } }] });
const [JOIN_FAILURE, OUTAGE] = ["a node did not join", "etcd has lost quorum"];

describe.runIf(hasCluster)("a week's work on ten clusters", () => {
  const cluster = useControlPlane();
  const play = playStores(cluster);
  beforeAll(() =>
    install(cluster, [...BARE_METAL_CRDS, crd("cluster.x-k8s.io", "Machine", { versions: [CAPI.split("/")[1]] })]),
  );

  async function start() {
    for (const name of ["fra", "eksa-system"]) await cluster.call("POST", "/api/v1/namespaces", namespace(name));
    const fleet = await fleetOn(cluster, () => ({ ...SETTINGS, ...HARDWARE, ...storeFiles(STORES, "1.33") }));
    await fleet.sync();
    for (const store of STORES) await play.build(store);
    const notes = [];
    fleet.env.FLEETWRIGHT_NOTIFY_URL = await serveForTest(async (request, response) => {
      notes.push(JSON.parse(await text(request)));
      response.end();
    });
    return { fleet, notes, daemon: await fleet.run() };
  }

  /** `wanted` is what git has for most clusters. `unusual` has, by cluster, another version or a health. */
  async function expectAgreement({ fleet, daemon }, wanted, unusual = {}) {
    const expected = (await play.truth()).map(({ name, running, machinesReady, isReady }) => {
      const { health = "ready", ...own } = unusual[name] ?? {};
      expect(health === "ready", `${name} is ready on the API server`).toBe(isReady);
      const version = { running, wanted: own.wanted ?? wanted };
      return { name: expect.stringContaining(name), health, version, machines: { ready: machinesReady, wanted: 2 } };
    });
    await expect
      .poll(() => fleet.status().units.filter(({ category }) => category === "cluster"))
      .toMatchObject(expected);

    const listed = await fleetwright(["get", "clusters", "--repo", fleet.origin, "--format", "json"]);
    expect(JSON.parse(listed.stdout).clusters.toSorted((a, b) => a.name.localeCompare(b.name))).toMatchObject(expected);

    const metrics = (await (await fetch(`${daemon.url}/metrics`)).text()).split("\n");
    const clusterTable = fleet.show("targets/default/README.md").split("## Clusters")[1].split("\n## ")[0].split("\n");
    for (const [index, { health, version, machines }] of expected.entries()) {
      const labels = `target="default",cluster="fra/${STORES[index]}"`;
      expect(metrics.filter((line) => line.includes(labels) && !/since|machines_wanted/.test(line))).toEqual([
        `fleetwright_cluster_ready{${labels}} ${Number(health === "ready")}`,
        `fleetwright_cluster_health{${labels},health="${health}"} 1`,
        `fleetwright_cluster_machines_ready{${labels}} ${machines.ready}`,
        ...version.running.map((each) => `fleetwright_cluster_running_version{${labels},version="${each}"} 1`),
        `fleetwright_cluster_wanted_version{${labels},version="${version.wanted}"} 1`,
      ]);
      const row = clusterTable.find((line) => line.split("|")[1]?.includes(STORES[index]));
      for (const cell of [health, version.running[0], version.wanted]) expect(row).toContain(cell);
    }
    return { page: fleet.show("README.md"), metrics };
  }

  test("every report agrees with the API server at each moment", async () => {
    const world = await start();
    const { fleet, notes } = world;
    const pages = () => notes.filter(({ severity }) => severity === "critical").map((note) => note.text);
    const rollout = () => fleet.status().rollouts?.[0];
    const canary = () =>
      fleet.status().units.find(({ name, category }) => category === "cluster" && name.endsWith(CANARY));
    expect((await expectAgreement(world, "1.33")).page).toContain("Nothing to do");

    // The canary moves, and the others are not passed off as upgraded.
    const upgrade = fleet.push(storeFiles(STORES, "1.34"));
    await expect.poll(rollout).toMatchObject({ revision: upgrade, author: "Test", state: "running" });
    await play.upgradeHalfway(CANARY, "1.33");
    const moving = await expectAgreement(world, "1.34", { [CANARY]: { health: "progressing" } });
    expect(moving.page).not.toContain("Nothing to do");
    expect(moving.metrics).toContain('fleetwright_rollout_clusters{target="default",state="waiting"} 9');
    expect(fleet.status().message).toBe(`9 clusters are waiting for the canary ${CANARY} to be ready.`);
    expect(pages()).toEqual([]);

    // It fails.
    await play.fail(CANARY, JOIN_FAILURE);
    const failed = await expectAgreement(world, "1.34", { [CANARY]: { health: "failed" } });
    expect(failed.page).toContain(JOIN_FAILURE);
    expect(failed.metrics).toContain('fleetwright_rollout_halted{target="default"} 1');
    await expect.poll(pages).toEqual([expect.stringMatching(`^Cluster ${CANARY} has failed: ${JOIN_FAILURE}`)]);
    const described = await fleetwright(["describe", CANARY, "--repo", fleet.origin]);
    expect(described.stdout).toMatch(/store-05-web-1-34.*\n.*\n.*node-44.*\n.*STATE_RUNNING/);

    // Reverting everything is held for the canary, which has still failed.
    const revert = fleet.push(storeFiles(STORES, "1.33"));
    const reverted = await expectAgreement(world, "1.33", { [CANARY]: { health: "failed" } });
    expect(reverted.page).toContain(JOIN_FAILURE);
    expect(canary()).toMatchObject({
      message: JOIN_FAILURE,
      applying: { state: "blocked" },
      change: { revision: revert },
    });
    expect(canary().appliedFrom).toBe(upgrade);
    expect(rollout().state).toBe("failed");
    expect(rollout().clusters.filter(({ state }) => state === "cancelled")).toHaveLength(OTHERS.length);

    // Another cluster has an outage, with no change under way.
    await play.setControlPlane(BYSTANDER, OUTAGE);
    const troubled = { [CANARY]: { health: "failed" }, [BYSTANDER]: { health: "degraded" } };
    expect((await expectAgreement(world, "1.33", troubled)).page).toContain(OUTAGE);
    await expect
      .poll(() => pages().slice(1))
      .toEqual([expect.stringMatching(`^Cluster ${BYSTANDER} is degraded: ${OUTAGE}`)]);

    // A hot-fix shows although the health is worse.
    const bystander = () =>
      fleet.status().units.find(({ name, category }) => category === "cluster" && name.endsWith(BYSTANDER));
    const hotFix = (until) =>
      cluster.patch(`/apis/anywhere.eks.amazonaws.com/v1alpha1/namespaces/fra/clusters/${BYSTANDER}`, {
        metadata: { annotations: { "fleetwright.dev/suspend-until": until } },
      });
    await hotFix("2999-01-01T00:00:00Z");
    await expect
      .poll(bystander)
      .toMatchObject({ health: "degraded", suspended: expect.stringContaining("left alone until 2999") });
    await hotFix(null);

    // The canary is pinned, and both recover.
    fleet.push(storeFiles([CANARY], "1.34"));
    await play.setControlPlane(BYSTANDER, undefined);
    await play.finishUpgrade(CANARY, "1.33");
    expect((await expectAgreement(world, "1.33", { [CANARY]: { wanted: "1.34" } })).page).toContain("Nothing to do");
    const recovered = () => notes.flatMap((note) => note.recovered).sort();
    await expect.poll(recovered).toEqual([CANARY, BYSTANDER].map((name) => expect.stringContaining(name)));
    expect(pages()).toHaveLength(2);
  });
});
