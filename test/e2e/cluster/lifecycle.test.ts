// Creates, scales, upgrades and tears down a bare-metal cluster on a real API server.

import { beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { BARE_METAL_CRDS, NATIVE_UNIT, pathsAt, RENDERED_UNIT, siteOn } from "../../support/bare-metal.ts";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { setFinalizers, settle, unitOf } from "../../support/controllers.ts";
import { inMode, upgradeTo, WEB } from "../../support/eksa.ts";
import { deletions, heldNames } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";
import { REFERENCE, servingOnly, upstreamCrds } from "../../support/reference.ts";

const upstream = (version) => ["upstream's", version, servingOnly(version, upstreamCrds("cluster-api", "tinkerbell"))];
const SERVERS = REFERENCE ? ["v1beta2", "v1beta1"].map(upstream) : [["stand-in", "v1beta2", BARE_METAL_CRDS]];
const FILES_GONE = { "cluster.yaml": null, "dc.yaml": null, "cp.yaml": null, "web.yaml": null };

describe.runIf(hasCluster).each(SERVERS)("the life of a cluster, with %s CRDs at %s", (_, version, crds) => {
  const cluster = useControlPlane();
  const paths = pathsAt(version);
  beforeAll(() => install(cluster, crds));

  async function tearDown(fleet, mode, unit) {
    await setFinalizers(cluster, paths[mode], ["example.com/machines"]);
    const held = await fleet.change(FILES_GONE);
    expect([held.code, deletions(held)]).toEqual([1, []]);
    expect(heldNames(held)).toContain(unit);
    const approvals = parse(held.status.held.find(({ object }) => object === unit).approval);
    expect(deletions(await fleet.change(inMode(mode, { approvals })))).toEqual(["DELETE shop"]);
    expect(deletions(await fleet.sync())).toEqual([]);
    await setFinalizers(cluster, paths[mode], []);
    const gone = await fleet.sync();
    expect([gone.code, gone.status.units.length]).toEqual([0, 8]);
    return deletions(gone);
  }

  // Native mode applies nothing of Cluster API's.
  test.runIf(version === "v1beta2")("in native mode", async () => {
    const fleet = await siteOn(cluster, crds, "native");
    const created = await fleet.sync();
    expect([created.code, created.writes.length, created.writes.at(-1)]).toEqual([0, 20, "PATCH shop"]);
    expect(unitOf(created, NATIVE_UNIT).health).toBe("progressing");
    await settle(cluster, paths.native);
    const idle = await fleet.sync();
    expect([idle.writes, unitOf(idle, NATIVE_UNIT).health]).toEqual([[], "ready"]);

    expect(await fleet.edit({ [`${WEB}/count`]: 3 })).toMatchObject({ code: 0, writes: ["PATCH shop"] });
    await settle(cluster, paths.native);
    const upgraded = await fleet.edit(upgradeTo("1.33"));
    expect([upgraded.writes, unitOf(upgraded, NATIVE_UNIT).health]).toEqual([
      ["PATCH fra", "PATCH shop"],
      "progressing",
    ]);
    expect(await tearDown(fleet, "native", NATIVE_UNIT)).toHaveLength(3);
  });

  test("in rendered mode", async () => {
    const fleet = await siteOn(cluster, crds, "rendered");
    const started = await fleet.sync();
    expect(started.status.failed ?? []).toEqual([]);
    expect(await cluster.get(paths.workers)).toBeUndefined();
    await settle(cluster, paths.controlPlane);
    expect(await fleet.sync()).toMatchObject({ code: 0, writes: ["PATCH shop-web"] });
    for (const path of [paths.rendered, paths.workers]) await settle(cluster, path);
    const idle = await fleet.sync();
    expect([idle.writes, unitOf(idle, RENDERED_UNIT).health]).toEqual([[], "ready"]);

    expect(await fleet.edit({ [`${WEB}/count`]: 3 })).toMatchObject({ code: 0, writes: ["PATCH shop-web"] });
    const upgrading = await fleet.edit(upgradeTo("1.33"));
    expect(upgrading.writes).toEqual(expect.arrayContaining(["PATCH shop-control-plane-2", "PATCH shop"]));
    expect((await cluster.get(paths.controlPlane)).spec.version).toBe("v1.33.1");
    expect((await fleet.sync()).writes).toEqual([]);
    expect((await cluster.get(paths.workers)).spec.template.spec.version).toBe("v1.32.4");
    await settle(cluster, paths.controlPlane);
    expect((await fleet.sync()).code).toBe(0);
    expect((await cluster.get(paths.workers)).spec.template.spec).toMatchObject({
      version: "v1.33.1",
      infrastructureRef: { name: "shop-web-2" },
      bootstrap: { configRef: { name: "shop-web-1" } },
    });
    await settle(cluster, paths.workers);
    expect(await fleet.sync()).toMatchObject({ code: 0, writes: [] });
    expect(await tearDown(fleet, "rendered", RENDERED_UNIT)).toHaveLength(6);
  });
});
