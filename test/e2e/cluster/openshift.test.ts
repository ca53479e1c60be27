// Applies install-configs to a real API server, playing Hive.

import { beforeAll, describe, expect, test } from "vitest";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { condition, setFinalizers, unitOf } from "../../support/controllers.ts";
import { configMap, crd, secret, settings } from "../../support/objects.ts";
import { deletions, fleetOn, heldNames } from "../../support/on-cluster.ts";
import { installConfig, PLATFORMS, PULL_SECRET } from "../../support/openshift.ts";
import { hasCluster } from "../../support/programs.ts";
import { REFERENCE, upstreamCrds } from "../../support/reference.ts";
import { git } from "../../support/repo.ts";

const HIVE = "hive.openshift.io";
const CRDS = REFERENCE ? upstreamCrds("openshift") : [crd(HIVE, "ClusterDeployment"), crd(HIVE, "MachinePool")];
const pathOf = (plural, ns, name = ns) => `/apis/${HIVE}/v1/namespaces/${ns}/${plural}/${name}`;

describe.runIf(hasCluster)(`an install-config, with ${REFERENCE ? "Hive's" : "stand-in"} CRDs`, () => {
  const cluster = useControlPlane();
  beforeAll(() => install(cluster, CRDS));

  test("is accepted on every platform that is applied; others hold nothing up", async () => {
    const files = Object.fromEntries(
      [...Object.keys(PLATFORMS), "none"].map((platform) => [`${platform}.yaml`, installConfig(platform, platform)]),
    );
    const fleet = await fleetOn(cluster, () => files);
    const first = await fleet.sync();
    expect([first.code, first.status.failed, first.writes.filter((write) => write.endsWith("-worker")).length]).toEqual(
      [0, [], 4],
    );
    expect(first.status.units.map(({ health }) => health)).toEqual([...Array(5).fill("progressing"), "unmanaged"]);
    const second = await fleet.change({ "bare.yaml": installConfig("bare", "aws", { metadata: { name: "bare" } }) });
    expect([second.writes, heldNames(second)]).toEqual([[], [`ClusterDeployment.${HIVE}/bare/bare`]]);
  });

  test("is installed, scaled, healed, orphaned, and destroyed only on approval", async () => {
    const config = (more) => ({ "shop.yaml": installConfig("shop", "aws", { pullSecret: PULL_SECRET, ...more }) });
    const fleet = await fleetOn(cluster, (ns) => ({
      ...config(),
      "keep.yaml": configMap("keep", ns),
      "cloud.yaml": secret("cloud", "shop", { key: "a" }),
    }));
    const [unit, path, pool] = [
      `ClusterDeployment.${HIVE}/shop/shop`,
      pathOf("clusterdeployments", "shop"),
      pathOf("machinepools", "shop", "shop-worker"),
    ];
    expect((await fleet.sync()).writes.slice(-2)).toEqual(["PATCH shop", "PATCH shop-worker"]);
    expect(await cluster.get(path)).toMatchObject({
      metadata: { annotations: { [`${HIVE}/protected-delete`]: "true" } },
      spec: { preserveOnDelete: true },
    });
    await cluster.patch(`${path}/status`, {
      status: {
        conditions: [
          condition("ProvisionStopped"),
          { ...condition("ProvisionFailed"), message: "bad auth cHVsbC1tYXJrZXI=" },
        ],
      },
    });
    expect(unitOf(await fleet.sync(), unit).message).toBe("ProvisionStopped: bad auth (hidden)");

    const clusterMetadata = { clusterID: "id", infraID: "shop-x7k2p", adminKubeconfigSecretRef: { name: "admin" } };
    await cluster.patch(path, {
      metadata: { finalizers: ["example.com/deprovision"], labels: { [`${HIVE}/version`]: "4.19.4" } },
      spec: { installed: true, powerState: "Running", clusterMetadata },
    });
    await cluster.patch(`${path}/status`, {
      status: { apiURL: "https://api.shop.example.com", conditions: [condition("Ready")] },
    });
    const ready = (readyReplicas) =>
      cluster.patch(`${pool}/status`, {
        status: {
          machineSets: [{ name: "a", replicas: readyReplicas, minReplicas: 0, maxReplicas: 0, readyReplicas }],
        },
      });
    await ready(2);
    const idle = await fleet.sync();
    expect([idle.writes, unitOf(idle, unit)]).toMatchObject([
      [],
      { health: "ready", details: { domain: "shop.example.com", infraID: "shop-x7k2p", version: "4.19.4" } },
    ]);

    const scaled = await fleet.change(
      config({ compute: [{ name: "worker", replicas: 3 }], networking: { serviceCIDR: "172.29.0.0/16" } }),
    );
    expect([scaled.writes, unitOf(scaled, unit).message]).toEqual([["PATCH shop-worker"], "2 of 3 workers ready"]);
    await ready(3);
    await cluster.patch(path, { spec: { preserveOnDelete: false } });
    const healed = await fleet.sync();
    expect([healed.writes, unitOf(healed, unit).message]).toEqual([
      ["PATCH shop"],
      expect.stringContaining("running cluster: the change to networking.serviceCIDR"),
    ]);

    const held = await fleet.change({ "shop.yaml": null, "cloud.yaml": null });
    expect([held.writes, unitOf(held, unit).message]).toEqual([[], expect.stringContaining("orphaned")]);
    expect((await fleet.change(settings({ approvals: [{ delete: unit }] }))).writes).toEqual([
      "PATCH shop",
      "DELETE shop",
    ]);
    const leaving = await cluster.get(path);
    expect([leaving.metadata.annotations, leaving.spec]).toMatchObject([
      undefined,
      { preserveOnDelete: false, installed: true, clusterMetadata },
    ]);
    await cluster.patch(`${path}/status`, { status: { conditions: [condition("DeprovisionLaunchError")] } });
    const stuck = await fleet.sync();
    expect([stuck.writes, unitOf(stuck, unit).health]).toEqual([[], "failed"]);
    await setFinalizers(cluster, path, null);
    expect(deletions(await fleet.sync()).sort()).toEqual(
      ["cloud", "shop", "shop-install-config", "shop-pull-secret", "shop-worker"].map((name) => `DELETE ${name}`),
    );
    expect(git(fleet.origin, "log", "-p", "fleet-status")).not.toMatch(/cHVsbC1tYXJrZXI|AAAAC3/);
  });
});
