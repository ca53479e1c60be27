// Takes one row of a set through its life under real Cluster API.

import { describe, expect, onTestFinished, test } from "vitest";
import { fleetwright } from "../../support/cli.ts";
import { plainCluster } from "../../support/dev-clusters.ts";
import { INFRA, namespace } from "../../support/objects.ts";
import { hasControllers, useRealControllers } from "../../support/real-controllers.ts";
import { isAtRest, machinesIn, startFleet, untilQuiet } from "../../support/real-fleet.ts";
import { textOf } from "../../support/repo.ts";
import { clusterSet } from "../../support/sets.ts";

function template() {
  const { "namespace.yaml": _, ...files } = plainCluster("stores");
  files["workers.yaml"].spec.template.spec.backend.inMemory.vm.provisioning.startupDuration = "STARTUP";
  return textOf(Object.values(files))
    .replaceAll("shop", "${CLUSTER_NAME}")
    .replaceAll("v1.33.1", "${VERSION}")
    .replace("STARTUP", "${STARTUP}");
}

describe.runIf(hasControllers)("a set under real Cluster API", () => {
  const cluster = useRealControllers("cluster-api");

  test("a row is built, upgraded onto a new template, and torn down", async () => {
    const table = (...rows) => ({ "stores.csv": ["CLUSTER_NAME,STARTUP", ...rows].join("\n") });
    const set = clusterSet({ table: "stores.csv", variables: { VERSION: "v1.33.1" } });
    const fleet = startFleet(cluster, {
      "namespace.yaml": namespace("stores"),
      "set.yaml": set,
      "template.yaml": template(),
      ...table(),
    });
    onTestFinished(fleet.stop);
    const until = (look) => untilQuiet(look, 1000, () => JSON.stringify(fleet.status()));
    const inWork = async (...args) => expect((await fleetwright([...args, "--dir", fleet.work])).code).toBe(0);
    const templates = async () =>
      (await cluster.get(`/apis/${INFRA}/v1beta2/namespaces/stores/devmachinetemplates`)).items.map(
        ({ metadata }) => metadata.name,
      );
    async function runs(commit, version) {
      const machines = await machinesIn(cluster, "stores");
      const isReady = fleet.reportOn("stores", commit)?.health === "ready" && fleet.status().state === "synced";
      return (
        isReady &&
        machines.every(({ spec }) => spec.version === version) &&
        (await isAtRest(cluster, "stores", machines))
      );
    }

    const built = fleet.push(table("shop,1s"));
    await until(() => runs(built, "v1.33.1"));
    const before = await templates();
    const { stdout, stderr } = await fleetwright([
      "kubeconfig",
      "shop",
      "--dir",
      fleet.work,
      "--kubeconfig",
      cluster.kubeconfig,
    ]);
    expect(stdout, stderr).toContain("client-key-data");

    await inWork("upgrade", "--to", "v1.33.2");
    const upgraded = fleet.push(table("shop,2s"));
    await until(async () => (await runs(upgraded, "v1.33.2")) && (await templates()).length === 2);
    expect((await templates()).filter((name) => !before.includes(name))).toEqual([expect.stringMatching(/^workers-/)]);

    fleet.push(table());
    await until(() => fleet.status().state === "held");
    expect(await machinesIn(cluster, "stores")).toHaveLength(2);
    await inWork("approve", "shop", "--base", upgraded);
    fleet.push({});
    await until(() => fleet.status().state === "synced");
    expect([await machinesIn(cluster, "stores"), await templates()]).toEqual([[], []]);
  });
});
