// Puts what each earlier release left on a real API server back, and syncs with today's build.

import { posix } from "node:path";
import { describe, expect, test } from "vitest";
import { startApiProxy } from "../../support/api-proxy.ts";
import { fleetwright } from "../../support/cli.ts";
import { install, useControlPlane } from "../../support/control-plane.ts";
import { hasCluster } from "../../support/programs.ts";
import {
  allowingRewording,
  expectStatusAtRest,
  readFixture,
  readJsonFixture,
  releases,
  restoreRepo,
} from "../../support/released/fixtures.ts";

describe.runIf(hasCluster).each(releases())("after release %s", (release) => {
  const cluster = useControlPlane();

  async function restoreObject({ path, object }) {
    const { uid: _, resourceVersion: __, deletionTimestamp, managedFields, ...metadata } = object.metadata;
    const created = await cluster.create(posix.dirname(path), { ...object, metadata });
    // Whoever creates an object owns its fields, so the recorded owners are put back afterwards.
    await cluster.patch(path, { metadata: { managedFields } });
    return deletionTimestamp ? cluster.remove(path) : created;
  }

  /** The server gives out new UIDs and times of deletion. Returns the function that puts them into a text. */
  async function restoreObjects(recorded) {
    const replacements = new Map();
    const renewed = (text) => [...replacements].reduce((result, [old, now]) => result.replaceAll(old, now), text);
    const isInventory = ({ object }) => object.metadata.namespace === "fleetwright-system";
    for (const each of recorded.filter((item) => !isInventory(item))) {
      const [old, now] = [each.object.metadata, (await restoreObject(each)).metadata];
      replacements.set(old.uid, now.uid);
      if (old.deletionTimestamp) replacements.set(old.deletionTimestamp, now.deletionTimestamp);
    }
    for (const each of recorded.filter(isInventory)) await restoreObject(JSON.parse(renewed(JSON.stringify(each))));
    return renewed;
  }

  test("a sync to its cluster writes nothing, and holds what it held", async () => {
    await install(cluster, readJsonFixture(release, "cluster/crds.json"));
    const recorded = readJsonFixture(release, "cluster/objects.json");
    const renewed = await restoreObjects(recorded);
    const repo = restoreRepo(renewed(readFixture(release, "cluster/repository.fast-import")));
    const liveObjects = () => Promise.all(recorded.map(({ path }) => cluster.get(path)));
    const [released, before] = [repo.status(), await liveObjects()];

    const proxy = await startApiProxy(cluster);
    const sync = () => fleetwright(["sync", "--repo", repo.origin, "--kubeconfig", proxy.kubeconfig]);
    const { code, stderr } = await sync();
    expect([code, stderr]).toEqual([1, ""]);
    // Not even a dry run: the release's digests still show that the objects are unchanged.
    expect(proxy.requests.filter(({ method }) => method !== "GET")).toEqual([]);
    expect(await liveObjects()).toEqual(before);
    expect(repo.status()).toMatchObject(allowingRewording(released));
    await expectStatusAtRest(repo, sync);
  });
});
