// Takes a row through the life of its cluster, with one real API server to manage it and another to be it.

import { describe, expect, test } from "vitest";
import { startApiProxy } from "../../support/api-proxy.ts";
import { createFleet, fleetwright } from "../../support/cli.ts";
import { install, TOKENS, useControlPlane } from "../../support/control-plane.ts";
import { settle } from "../../support/controllers.ts";
import { bootstrap, kustomization } from "../../support/entry-points.ts";
import { CAPI, CAPI_CRDS, configMap, INFRA, namespace, settings } from "../../support/objects.ts";
import { forgetInventory } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";
import { git } from "../../support/repo.ts";
import { kubeconfigSecret, kubeconfigText, stores } from "../../support/sets.ts";

const LOOPBACK = ["--allow-network", "127.0.0.0/8"];
const FACTS = "/api/v1/namespaces/default/configmaps/facts";
const addons = (mode = "a") => ({
  "addons/facts.yaml": configMap("facts", "default", { name: "${cluster.name}", mode }),
});

describe.runIf(hasCluster)("add-ons", () => {
  const [management, workload] = [useControlPlane(), useControlPlane()];
  const direct = () => ({ server: workload.server, "certificate-authority-data": btoa(workload.ca) });

  async function fleetIn(ns, files) {
    await install(management, CAPI_CRDS);
    await Promise.all([forgetInventory(management), forgetInventory(workload), workload.call("DELETE", FACTS)]);
    await management.create("/api/v1/namespaces", namespace(ns));
    const fleet = createFleet(files, ["--kubeconfig", management.kubeconfig]);
    return Object.assign(fleet, {
      async giveKubeconfig(name, cluster, user = { token: TOKENS.tool }) {
        await management.call("DELETE", `/api/v1/namespaces/${ns}/secrets/${name}-kubeconfig`);
        await management.create(`/api/v1/namespaces/${ns}/secrets`, kubeconfigSecret(name, cluster, user));
      },
    });
  }

  function storesIn(ns, table, rollout) {
    return fleetIn(ns, {
      ...stores(table, { ns }),
      ...addons(),
      ...settings({ targets: [{ name: "ams", addons: [{ paths: ["addons"] }], ...(rollout && { rollout }) }] }),
    });
  }

  test("a row becomes a cluster with its add-ons, is healed and upgraded, and goes with an approval", {
    timeout: 120_000,
  }, async () => {
    const fleet = await storesIn("life", "CLUSTER_NAME\nother\n");
    const [cluster, workers] = ["clusters/a", "machinedeployments/a-workers"].map(
      (path) => `/apis/${CAPI}/namespaces/life/${path}`,
    );
    const templates = async () =>
      (await management.get(`/apis/${INFRA}/v1/namespaces/life/devmachinetemplates`)).items
        .filter(({ metadata }) => metadata.name.startsWith("a-"))
        .map(({ spec }) => spec.template.spec.image);
    const inWork = (...args) => fleetwright([...args, "--dir", fleet.work]);
    const daemon = await fleet.run(...LOOPBACK);

    fleet.push({ "stores.csv": "CLUSTER_NAME\nother\na\n" });
    await expect.poll(() => management.get(cluster)).toBeDefined();
    await expect
      .poll(() => fleet.status("ams.life.a"))
      .toMatchObject({ state: "waiting", awaitsCluster: true, parent: "ams" });
    expect((await fleetwright(["status", "--repo", fleet.origin])).code).toBe(0);

    await fleet.giveKubeconfig("a", direct());
    await expect.poll(() => workload.get(FACTS)).toMatchObject({ data: { name: "a", mode: "a" } });
    expect(await management.get(FACTS)).toBeUndefined();
    expect((await inWork("kubeconfig", "a", "--kubeconfig", management.kubeconfig)).stdout).toBe(
      kubeconfigText(direct(), { token: TOKENS.tool }),
    );

    // The next pass reads the rotated Secret, and so goes through the proxy.
    const proxy = await startApiProxy(workload);
    await fleet.giveKubeconfig("a", proxy.access);
    await workload.patch(FACTS, { data: { mode: "by hand" } });
    await expect.poll(() => workload.get(FACTS)).toMatchObject({ data: { mode: "a" } });
    await expect.poll(() => fleet.status("ams.life.a").drift).toMatchObject([{ corrected: true }]);
    expect(proxy.writes()).toEqual(["PATCH facts"]);

    expect((await inWork("upgrade", "--to", "v1.34.2", "a")).code).toBe(0);
    fleet.push();
    await expect
      .poll(() => management.get(workers))
      .toMatchObject({ spec: { template: { spec: { version: "v1.34.2" } } } });
    await expect.poll(templates).toEqual(["ubuntu-v1.34.2"]);

    const base = git(fleet.work, "rev-parse", "HEAD");
    fleet.push({ "stores.csv": "CLUSTER_NAME\nother\n" });
    await expect.poll(() => fleet.status("ams").state).toBe("held");
    expect(await management.get(cluster)).toBeDefined();
    expect((await inWork("approve", "a", "--base", base)).code).toBe(0);
    fleet.push();
    await expect
      .poll(() => fleet.status("ams"))
      .toMatchObject({ state: "synced", spentApprovals: [{ target: "ams" }] });
    expect([await management.get(cluster), await templates(), fleet.status("ams.life.a").retired]).toEqual([
      undefined,
      [],
      true,
    ]);
    expect(await workload.get(FACTS)).toBeDefined();
    expect(fleet.show("targets/ams/README.md")).toContain("Spent approvals");
    expect((await inWork("approve", "--prune", "--repo", fleet.origin)).stdout).toContain("Removed {");

    expect(daemon.stderr + git(fleet.origin, "log", "--patch", "fleet-status")).not.toContain(TOKENS.tool);
  });

  test("only an allowed address is dialled, and no program is run", async () => {
    const fleet = await storesIn("net", "CLUSTER_NAME\na\n");
    const proxy = await startApiProxy(workload);
    const messageAfter = async (...flags) => (await fleet.sync(...flags)) && fleet.status("ams.net.a").message;
    expect((await fleet.sync()).code).toBe(0);
    await fleet.giveKubeconfig("a", proxy.access);
    expect(await messageAfter()).toContain("outside --allow-network");
    await fleet.giveKubeconfig("a", { server: proxy.access.server.replace("127.0.0.1", "localhost") });
    expect(await messageAfter("--allow-network", "127.9.0.0/16")).toContain("outside --allow-network");
    await fleet.giveKubeconfig("a", proxy.access, { exec: { command: "false" } });
    expect(await messageAfter(...LOOPBACK)).toContain("names a program");
    expect(proxy.connections).toBe(0);
    const printed = await fleetwright([
      "kubeconfig",
      "a",
      "--repo",
      fleet.origin,
      "--kubeconfig",
      management.kubeconfig,
    ]);
    expect(printed).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining("names a program") });
  });

  test("a change waits for the canary, and not for a cluster that is down", async () => {
    const fleet = await storesIn("turns", "CLUSTER_NAME\na\nb\nz\n", { maxConcurrent: 1 });
    const down = await startApiProxy(workload);
    down.intercept = (_, response) => response.destroy();
    await fleet.sync();
    for (const name of "abz") {
      for (const path of [`machinedeployments/${name}-workers`, `clusters/${name}`])
        await settle(management, `/apis/${CAPI}/namespaces/turns/${path}`);
    }
    await fleet.giveKubeconfig("a", down.access);
    await fleet.giveKubeconfig("b", direct());
    await fleet.sync(...LOOPBACK);
    expect([fleet.status("ams.turns.a").state, fleet.status("ams.turns.b").state]).toEqual(["unreachable", "synced"]);
    await fleet.change(
      {
        ...addons("b"),
        ...settings({ targets: [{ name: "ams", addons: [{ paths: ["addons"] }], rollout: { first: ["*/z"] } }] }),
      },
      ...LOOPBACK,
    );
    expect([(await workload.get(FACTS)).data.mode, fleet.status("ams.turns.b").waiting[0].reason]).toEqual([
      "a",
      expect.stringContaining("canary z"),
    ]);
  });

  test("a followed Kustomization reaches the cluster of its kubeConfig", async () => {
    const remote = kustomization("edge", "./edge", { kubeConfig: { secretRef: { name: "edge-kubeconfig" } } });
    const fleet = await fleetIn("flux-system", {
      ...bootstrap("hub"),
      "hub/edge.yaml": remote,
      "edge/facts.yaml": configMap("facts", "default"),
      ...settings({ targets: [{ name: "hub", follow: ["hub"] }] }),
    });
    await fleet.giveKubeconfig("edge", direct());
    await fleet.sync(...LOOPBACK);
    expect([
      fleet.status("hub.flux-system.edge").state,
      await management.get(FACTS),
      (await workload.get(FACTS)).data,
    ]).toEqual(["synced", undefined, { mode: "a" }]);
  });
});
