// Applies hardware.csv to a real API server, on which servers get claimed.

import { beforeAll, describe, expect, test } from "vitest";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { crd, csv, row, settings } from "../../support/objects.ts";
import { deletions, fleetOn, heldNames } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";

const HARDWARE = "/apis/tinkerbell.org/v1alpha1/namespaces/eksa-system/hardware";
const MACHINES = "/apis/bmc.tinkerbell.org/v1alpha1/namespaces/eksa-system/machines";
const SECRETS = "/api/v1/namespaces/eksa-system/secrets";
const NODE_1 = "Hardware.tinkerbell.org/eksa-system/node-1";
const CLAIM = { metadata: { labels: { "v1alpha1.tinkerbell.org/ownerName": "shop-worker" } } };
const approval = settings({ approvals: [{ delete: NODE_1 }] });

describe.runIf(hasCluster)("servers on a real API server", () => {
  const cluster = useControlPlane();
  beforeAll(async () => {
    const versions = ["v1alpha1"];
    await install(cluster, [
      crd("tinkerbell.org", "Hardware", { versions, plural: "hardware" }),
      crd("bmc.tinkerbell.org", "Machine", { versions }),
    ]);
    await cluster.create("/api/v1/namespaces", { metadata: { name: "eksa-system" } });
  });

  async function twoServers() {
    for (const path of [HARDWARE, MACHINES, SECRETS]) await cluster.remove(path);
    const fleet = await fleetOn(cluster, () => ({ "hardware.csv": csv(row(1), row(2)) }));
    const { writes } = await fleet.sync();
    expect(writes.filter((write) => write.includes("node-1"))).toEqual([
      "PATCH bmc-node-1-auth",
      "PATCH bmc-node-1",
      "PATCH node-1",
    ]);
    return fleet;
  }

  /** What the controllers leave behind after an installation. */
  async function playInstallation(name) {
    const { spec } = await cluster.get(`${HARDWARE}/${name}`);
    spec.interfaces[0].netboot.allowPXE = false;
    await cluster.patch(`${HARDWARE}/${name}`, {
      spec: { interfaces: spec.interfaces, userData: "join-token-marker" },
    });
  }

  test("an installed server shows no drift, and netboot stays off through an edit", async () => {
    const fleet = await twoServers();
    await playInstallation("node-1");
    expect(await fleet.sync()).toMatchObject({ code: 0, writes: [], status: { drift: [] } });
    const edited = await fleet.change({ "hardware.csv": csv(row(1, { vlan_id: "7" }), row(2)) });
    expect((await cluster.get(`${HARDWARE}/node-1`)).spec.interfaces).toMatchObject([
      { netboot: { allowPXE: false }, dhcp: { vlan_id: "7" } },
    ]);
    expect(JSON.stringify(edited)).not.toContain("join-token-marker");
  });

  test.each([
    ["label", CLAIM],
    ["annotation", { metadata: { annotations: { "v1alpha1.tinkerbell.org/provisioned": "true" } } }],
  ])("a server claimed by %s is not changed, but its password and the other servers are", async (_, claim) => {
    const fleet = await twoServers();
    await cluster.patch(`${HARDWARE}/node-1`, claim);
    const changes = { disk: "/dev/sdb", bmc_password: "rotated-password" };
    const result = await fleet.change({ "hardware.csv": csv(row(1, changes), row(2, { disk: "/dev/sdb" })) });
    expect([result.status.state, heldNames(result), result.writes]).toEqual([
      "blocked",
      [NODE_1],
      ["PATCH bmc-node-1-auth", "PATCH node-2"],
    ]);
  });

  test("a claimed server, its Machine and its Secret outlive even an approval, until it is released", async () => {
    const fleet = await twoServers();
    await cluster.patch(`${HARDWARE}/node-1`, CLAIM);
    const blocked = await fleet.change({ "hardware.csv": csv(row(2)), ...approval });
    expect([blocked.status.state, blocked.status.held.length, blocked.writes]).toEqual(["blocked", 3, []]);
    await cluster.patch(`${HARDWARE}/node-1`, { metadata: { labels: null } });
    expect((await fleet.sync()).writes).toEqual(["DELETE node-1", "DELETE bmc-node-1", "DELETE bmc-node-1-auth"]);
  });

  test("a free server that leaves the file is held whole, and a glob does not release it", async () => {
    const fleet = await twoServers();
    const held = await fleet.change({ "hardware.csv": csv(row(2)), ...settings({ approvals: [{ delete: "*" }] }) });
    expect([held.status.state, held.status.held.length, deletions(held)]).toEqual(["held", 3, []]);
  });

  test.each([
    ["PATCH", { "hardware.csv": csv(row(1, { disk: "/dev/sdb" }), row(2)) }],
    ["DELETE", { "hardware.csv": csv(row(2)), ...approval }],
  ])("a claim that lands just before our %s wins", async (verb, changes) => {
    const fleet = await twoServers();
    fleet.proxy.intercept = async ({ method, url }) => {
      if (method === verb && !url.includes("dryRun")) await cluster.patch(`${HARDWARE}/node-1`, CLAIM);
    };
    expect((await fleet.change(changes)).status.state).toBe("blocked");
    expect((await cluster.get(`${HARDWARE}/node-1`)).spec.disks).toEqual([{ device: "/dev/sda" }]);
    expect(await cluster.get(`${SECRETS}/bmc-node-1-auth`)).toBeDefined();
  });
});
