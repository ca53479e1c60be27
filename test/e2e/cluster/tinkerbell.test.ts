// Checks the guards and the health of bare-metal clusters on a real API server.

import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { BARE_METAL_CRDS, inSystem, NATIVE_UNIT, pathsAt, RENDERED_UNIT, siteOn } from "../../support/bare-metal.ts";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { condition, settle, unitOf } from "../../support/controllers.ts";
import { inMode, upgradeTo, WEB } from "../../support/eksa.ts";
import { custom, INFRA } from "../../support/objects.ts";
import { forgetInventory, heldNames } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";

describe.runIf(hasCluster)("bare-metal clusters on a real API server", () => {
  const cluster = useControlPlane();
  const paths = pathsAt("v1beta2");
  const templates = inSystem(`${INFRA}/v1beta1`, "tinkerbellmachinetemplates");
  beforeAll(() => install(cluster, BARE_METAL_CRDS));

  async function running(mode) {
    const fleet = await siteOn(cluster, BARE_METAL_CRDS, mode);
    if (mode === "rendered") await fleet.bringUp(paths);
    else await fleet.sync().then(() => settle(cluster, paths.native));
    return fleet;
  }

  test("a version that skips a minor is not applied", async () => {
    const stopped = await (await running("native")).edit(upgradeTo("1.34"));
    expect([stopped.code, stopped.writes, heldNames(stopped)]).toEqual([1, [], [NATIVE_UNIT]]);
  });

  test.each(["native", "rendered"])("in %s mode, removing a group needs an approval", async (mode) => {
    const fleet = await running(mode);
    const held = await fleet.edit({ "cluster/workerNodeGroupConfigurations": [] });
    expect([held.code, held.writes.filter((write) => mode === "native" || write.startsWith("DELETE"))]).toEqual([
      1,
      [],
    ]);
    const approvals = held.status.held.flatMap(({ approval }) => (approval ? parse(approval) : []));
    expect(approvals).toHaveLength(1);
    await fleet.change(inMode(mode, { approvals }));
    const left =
      mode === "native"
        ? (await cluster.get(paths.native)).spec.workerNodeGroupConfigurations[0]
        : await cluster.get(paths.workers);
    expect(left).toBeUndefined();
  });

  test.each([
    ["native", "rendered"],
    ["rendered", "native"],
  ])("a change of mode from %s to %s writes nothing", async (from, to) => {
    const changed = await (await running(from)).change(inMode(to));
    expect([changed.code, changed.writes]).toEqual([1, []]);
  });

  test("a cluster without an SSH key is not applied", async () => {
    const fleet = await siteOn(cluster, BARE_METAL_CRDS, "native", { "web/users": undefined });
    expect((await fleet.sync()).status.held).toMatchObject([
      { object: NATIVE_UNIT, reason: expect.stringMatching(/SSH/) },
    ]);
    expect(await cluster.get(paths.native)).toBeUndefined();
  });

  test("a cluster that eksctl is working on is left alone", async () => {
    const fleet = await running("native");
    await cluster.patch(paths.native, {
      metadata: { annotations: { "anywhere.eks.amazonaws.com/managed-by-cli": "true" } },
    });
    const left = await fleet.edit({ [`${WEB}/count`]: 3 });
    expect([left.writes, unitOf(left, NATIVE_UNIT).health]).toEqual([[], "suspended"]);
  });

  test("health shows a silent BMC and a failed install", async () => {
    const fleet = await running("native");
    const bmc = inSystem("bmc.tinkerbell.org/v1alpha1", "machines", "bmc-node-8");
    await cluster.patch(`${bmc}/status`, { status: { conditions: [condition("Contactable", "False")] } });
    expect(unitOf(await fleet.sync(), NATIVE_UNIT)).toMatchObject({
      health: "degraded",
      message: expect.stringContaining("bmc-node-8"),
    });

    const machine = custom(`${INFRA}/v1beta1`, "TinkerbellMachine", ["m"], { hardwareName: "node-5" });
    machine.metadata.labels = { "cluster.x-k8s.io/cluster-name": "shop" };
    await cluster.create(inSystem(machine.apiVersion, "tinkerbellmachines"), machine);
    const workflows = inSystem("tinkerbell.org/v1alpha1", "workflows");
    await cluster.create(workflows, custom("tinkerbell.org/v1alpha1", "Workflow", ["m"]));
    await cluster.patch(`${workflows}/m/status`, { status: { state: "STATE_TIMEOUT" } });
    expect(unitOf(await fleet.sync(), NATIVE_UNIT)).toMatchObject({
      health: "failed",
      message: expect.stringContaining("node-5"),
    });
  });

  test("only the template that an edit concerns gets a new name, and it keeps it when adopted", async () => {
    const fleet = await running("rendered");
    const rotated = await fleet.edit({
      "web/hostOSConfiguration": { ntpConfiguration: { servers: ["time.example.com"] } },
    });
    expect(rotated).toMatchObject({ code: 0, writes: ["PATCH shop-web-2", "PATCH shop-web", "DELETE shop-web-1"] });
    const names = async () => (await cluster.get(templates)).items.map(({ metadata }) => metadata.name);
    expect(await names()).toEqual(["shop-control-plane-1", "shop-web-1"]);

    const before = await cluster.get(paths.workers);
    await forgetInventory(cluster);
    await cluster.patch(`${templates}/shop-web-1`, { metadata: { annotations: null } });
    expect((await fleet.sync()).code).toBe(0);
    expect((await cluster.get(paths.workers)).metadata.generation).toBe(before.metadata.generation);
    expect(await names()).toEqual(["shop-control-plane-1", "shop-web-1"]);
  });

  test("adopting a cluster whose templates differ from git is held", async () => {
    const fleet = await running("rendered");
    await forgetInventory(cluster);
    const spec = { template: { spec: { bootOptions: { bootMode: "iso" } } } };
    await cluster.patch(`${templates}/shop-web-1`, { metadata: { annotations: null }, spec });
    expect(heldNames(await fleet.sync())).toContain(RENDERED_UNIT);
    expect((await cluster.get(paths.workers)).metadata.generation).toBe(1);
  });

  test("hazard: a cluster is not built again on a management cluster that has lost everything", async () => {
    const fleet = await running("native");
    await fleet.sync();
    await siteOn(cluster, BARE_METAL_CRDS, "native");
    const refilled = await fleet.sync();
    expect([refilled.writes, heldNames(refilled)]).toEqual([[], expect.arrayContaining([NATIVE_UNIT])]);
  });
});
