// Checks that other people's Secrets and ConfigMaps are not read, and that ours are still seen among them.

import { describe, expect, test } from "vitest";
import { useControlPlane } from "../../support/control-plane.ts";
import { configMap } from "../../support/objects.ts";
import { fleetOn } from "../../support/on-cluster.ts";
import { hasCluster } from "../../support/programs.ts";

describe.runIf(hasCluster)("among many ConfigMaps of others", () => {
  const cluster = useControlPlane();

  async function crowded() {
    const fleet = await fleetOn(cluster, (ns) => ({ "ours.yaml": ["a", "b"].map((name) => configMap(name, ns)) }));
    for (let count = 0; count < 20; count++)
      await cluster.create(fleet.path("configmaps"), configMap(`theirs-${count}`, fleet.ns));
    return fleet;
  }

  test("a sync lists only names, and reads ours one by one", async () => {
    const fleet = await crowded();
    await fleet.sync();
    expect(await fleet.sync()).toMatchObject({ code: 0, writes: [] });
    const reads = fleet.proxy.requests.filter(({ url }) => url.includes(`${fleet.ns}/configmaps`));
    const described = reads.map(({ url, accept }) =>
      accept.includes("PartialObjectMetadata") ? "names" : url.split("/").at(-1),
    );
    expect(described.sort()).toEqual(["a", "b", "names"]);
  });

  test("the daemon heals ours, and takes over one that git adds, whenever that was made", async () => {
    const fleet = await crowded();
    await fleet.run();
    await expect.poll(() => fleet.status()?.state).toBe("synced");
    await cluster.create(fleet.path("configmaps"), configMap("later", fleet.ns));
    await cluster.remove(fleet.path("configmaps", "theirs-1"));
    await cluster.patch(fleet.path("configmaps", "a"), { data: { mode: "edited" } });
    await expect.poll(async () => (await fleet.live("configmaps", "a")).data.mode).toBe("a");

    const uidsOf = (names) =>
      Promise.all(names.map(async (name) => (await fleet.live("configmaps", name)).metadata.uid));
    const before = await uidsOf(["theirs-0", "later"]);
    const commit = fleet.push({
      "more.yaml": ["theirs-0", "theirs-1", "later"].map((name) => configMap(name, fleet.ns)),
    });
    await expect.poll(() => fleet.status()).toMatchObject({ state: "synced", appliedRevision: commit });
    expect(await uidsOf(["theirs-0", "later"])).toEqual(before);
    expect(await fleet.live("configmaps", "theirs-1")).toBeDefined();
  });
});
