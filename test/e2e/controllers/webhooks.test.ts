// Meets what only Cluster API's real webhooks do: they defer a version, store a default, and convert an object.

import { describe, expect, test } from "vitest";
import { createFleet } from "../../support/cli.ts";
import { unitOf } from "../../support/controllers.ts";
import { plainCluster, topologyCluster } from "../../support/dev-clusters.ts";
import { edited } from "../../support/editing.ts";
import { forgetInventory } from "../../support/on-cluster.ts";
import { hasControllers, useRealControllers } from "../../support/real-controllers.ts";

const PATIENCE = { timeout: 600_000, interval: 3000 };
const CORE = "/apis/cluster.x-k8s.io/v1beta2";

describe.runIf(hasControllers)("Cluster API's real webhooks", () => {
  const cluster = useRealControllers("cluster-api");

  async function synced(files) {
    await forgetInventory(cluster);
    const fleet = createFleet(files, ["--kubeconfig", cluster.kubeconfig]);
    expect(await fleet.sync()).toMatchObject({ code: 0 });
    return fleet;
  }

  test("a new version for a cluster that is still being built waits, and is applied later", async () => {
    const files = topologyCluster("early");
    const fleet = await synced(files);
    const live = () => cluster.get(`${CORE}/namespaces/early/clusters/shop`);
    await expect.poll(async () => (await live()).spec.controlPlaneRef).toBeDefined();

    const { status } = await fleet.change(edited(files, { "cluster/topology/version": "v1.33.2" }));
    expect(status).toMatchObject({ state: "waiting", failed: [] });
    await expect.poll(async () => (await fleet.sync()).status.state, PATIENCE).toBe("synced");
    expect((await live()).spec.topology.version).toBe("v1.33.2");
  });

  test("a stored default that the class has lost is reported with a way out that works", async () => {
    const files = edited(topologyCluster("stored"), { "class/patches": undefined });
    const fleet = await synced(files);
    const path = `${CORE}/namespaces/stored/clusters/shop`;
    const variables = async () => (await cluster.get(path)).spec.topology.variables;
    const health = async () => unitOf(await fleet.sync(), "Cluster.cluster.x-k8s.io/stored/shop");
    await expect.poll(variables).toContainEqual({ name: "greeting", value: "hello" });

    // After the first of these two commits, git no longer shows that there was a default.
    await fleet.change(edited(files, { "class/variables/0/schema/openAPIV3Schema/default": undefined }));
    await fleet.change(edited(files, { "class/variables/0": undefined }));
    const advice = expect.stringContaining("remove it from the live Cluster");
    await expect.poll(health, PATIENCE).toMatchObject({ health: "failed", message: advice });

    const others = (await variables()).filter(({ name }) => name !== "greeting");
    await cluster.patch(path, { spec: { topology: { variables: others } } });
    await expect.poll(health, PATIENCE).toMatchObject({ health: "ready" });
  });

  test("drift on a v1beta1 object names only the field that was changed", async () => {
    const fleet = await synced(plainCluster("old", "v1beta1"));
    await cluster.patch(`${CORE}/namespaces/old/machinedeployments/web`, { spec: { replicas: 2 } });
    const { stdout } = await fleet.diff();
    expect(stdout).toContain("/spec/replicas");
    expect(stdout).not.toContain("conversion-data");
  });
});
