// Replaces a failed server from git, on a real API server. The test plays Cluster API and Tinkerbell.

import { beforeAll, describe, expect, test } from "vitest";
import { BARE_METAL_CRDS, inSystem, siteOn } from "../../support/bare-metal.ts";
import { fleetwright } from "../../support/cli.ts";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { RACK, SITE } from "../../support/eksa.ts";
import { CAPI, crd, custom, INFRA } from "../../support/objects.ts";
import { deletions } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";
import { git } from "../../support/repo.ts";

const CRDS = [...BARE_METAL_CRDS, crd("cluster.x-k8s.io", "Machine", { versions: ["v1beta2"] })];
const hardware = (number) => inSystem("tinkerbell.org/v1alpha1", "hardware", `node-${number}`);
const machine = (number) => inSystem(CAPI, "machines", `m-${number}`);

function withReasons(reasons) {
  const lines = SITE["hardware.csv"].trim().split("\n");
  return {
    "hardware.csv": lines
      .map((line, number) => `${line},${number === 0 ? "out_of_service" : (reasons[number] ?? "")}`)
      .join("\n"),
  };
}

describe.runIf(hasCluster)("replacing a server", () => {
  const cluster = useControlPlane();
  beforeAll(() => install(cluster, CRDS));

  const claim = (number) =>
    cluster.patch(hardware(number), { metadata: { labels: { "v1alpha1.tinkerbell.org/ownerName": `t-${number}` } } });

  /** Servers 1 to 3 run the control plane, and 5 and 6 the workers. */
  async function runningSite(unhealthy = []) {
    const fleet = await siteOn(cluster, CRDS, "native");
    await fleet.sync();
    for (const number of [1, 2, 3, 5, 6]) {
      const type = RACK[number - 1].split("=")[1];
      const group =
        type === "cp" ? { "cluster.x-k8s.io/control-plane": "" } : { "cluster.x-k8s.io/deployment-name": "shop-web" };
      const labelled = (object) => ({
        ...object,
        metadata: { ...object.metadata, labels: { "cluster.x-k8s.io/cluster-name": "shop", ...group } },
      });
      const hardwareAffinity = { required: [{ labelSelector: { matchLabels: { type } } }] };
      await claim(number);
      await cluster.create(
        inSystem(`${INFRA}/v1beta1`, "tinkerbellmachines"),
        labelled(
          custom(`${INFRA}/v1beta1`, "TinkerbellMachine", [`t-${number}`], {
            hardwareName: `node-${number}`,
            hardwareAffinity,
          }),
        ),
      );
      await cluster.create(
        inSystem(CAPI, "machines"),
        labelled(
          custom(CAPI, "Machine", [`m-${number}`], { clusterName: "shop", infrastructureRef: { name: `t-${number}` } }),
        ),
      );
      await cluster.patch(`${machine(number)}/status`, {
        status: { phase: unhealthy.includes(number) ? "Failed" : "Running" },
      });
    }
    return fleet;
  }

  async function approved(fleet, number, uid) {
    const was = uid ?? (await cluster.get(machine(number))).metadata.uid;
    const spec = { targets: [{ name: "default" }], approvals: [{ replace: `node-${number}`, was }] };
    return fleet.change({
      ...withReasons({ [number]: "dead disk" }),
      "fleetwright.yaml": { apiVersion: "fleetwright.dev/v1", kind: "Fleet", spec },
    });
  }

  test("the server is set aside, and only an approval deletes its Machine", async () => {
    const fleet = await runningSite([5]);
    const marked = await fleet.change(withReasons({ 5: "dead disk" }));
    expect([marked.writes, marked.status.held]).toEqual([
      ["PATCH node-5"],
      [expect.objectContaining({ approval: expect.stringContaining("replace:") })],
    ]);
    expect((await cluster.get(hardware(5))).metadata.labels).toEqual({ "v1alpha1.tinkerbell.org/ownerName": "t-5" });

    git(fleet.work, "fetch", fleet.origin, "fleet-status:fleet-status");
    expect(
      (await fleetwright(["approve", "node-5", "--base", "HEAD", "--status", "fleet-status", "--dir", fleet.work]))
        .stdout,
    ).toContain("is deleted and built anew");
    const replaced = await fleet.change({});
    expect([replaced.writes, replaced.status.state, replaced.status.spentApprovals.length]).toEqual([
      ["DELETE m-5"],
      "synced",
      1,
    ]);
  });

  test("an approval for another Machine releases nothing", async () => {
    const result = await approved(await runningSite(), 5, "an-earlier-uid");
    expect([deletions(result), result.status.state]).toEqual([[], "held"]);
  });

  test("it is refused if the spares are taken", async () => {
    const fleet = await runningSite();
    await Promise.all([7, 8].map(claim));
    const result = await approved(fleet, 5);
    expect([deletions(result), result.status.held[0].reason]).toEqual([[], expect.stringContaining("No free server")]);
  });

  test.each([
    [[1], ["DELETE m-1"]],
    [[1, 2], []],
  ])("with the members %j of etcd down, replacing the first gives %j", async (unhealthy, expected) => {
    expect(deletions(await approved(await runningSite(unhealthy), 1))).toEqual(expected);
  });

  test("a commit that leaves its group short is refused", async () => {
    const { status } = await (await runningSite()).change(withReasons({ 1: "dead", 4: "dead" }));
    expect(status.findings).toContainEqual(
      expect.objectContaining({ rule: "tinkerbell/too-few-servers", fix: expect.stringContaining("node-1, node-4") }),
    );
  });
});
