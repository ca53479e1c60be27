// An owner stays if Kubernetes would delete with it something that is to stay.

import { describe, expect, test } from "vitest";
import { garbageCollection } from "../../../src/plan/guards/garbage-collection.ts";
import { entry, guardTable, objectOf, remove, runGuard, unit, withApprovalPasted } from "../../support/planning.ts";

const [APP, OTHER, VOLUME, NOTE, CLUSTER, POOL] = [
  "App/ns/db",
  "App/ns/other",
  "Volume/ns/data",
  "Note/ns/a",
  "Cluster/ns/shop",
  "Pool/ns/web",
];

function ownedBy(id, ...owners) {
  const ownerReferences = owners.map((uid) => ({ apiVersion: "v1", kind: uid.split("/")[0], uid }));
  return { [id]: objectOf(id, {}, { ownerReferences }) };
}

const GOES = { [APP]: "delete" };
const HELD = { [APP]: /^hold: It owns Volume\/ns\/data, which Kubernetes would delete with it/ };

describe("garbage-collection", () => {
  guardTable(garbageCollection, [
    ["an owner of plain objects goes", [remove(APP)], { live: ownedBy(NOTE, APP) }, GOES],
    ["an owner of a protected object is held, whoever made that", [remove(APP)], { live: ownedBy(VOLUME, APP) }, HELD],
    [
      "the owner of a protected object's owner is held",
      [remove(APP)],
      { live: { ...ownedBy(VOLUME, NOTE), ...ownedBy(NOTE, APP) } },
      HELD,
    ],
    [
      "an owner of anything that git still has is held",
      [remove(APP)],
      { units: [unit([NOTE])], live: ownedBy(NOTE, APP) },
      { [APP]: /^hold: It owns Note/ },
    ],
    [
      "a second owner that stays keeps the object",
      [remove(APP)],
      { live: { ...ownedBy(VOLUME, APP, OTHER), [OTHER]: objectOf(OTHER) } },
      GOES,
    ],
    [
      "a second owner that is gone does not keep the object",
      [remove(APP)],
      { live: ownedBy(VOLUME, APP, OTHER) },
      HELD,
    ],
    [
      "approving the protected object releases its owner",
      [remove(APP)],
      { live: ownedBy(VOLUME, APP), approvals: [{ delete: VOLUME }] },
      GOES,
    ],
    [
      "a protected owner takes along what its controller made",
      [remove(CLUSTER)],
      { entries: [entry(CLUSTER)], live: ownedBy(POOL, CLUSTER) },
      { [CLUSTER]: "delete" },
    ],
    [
      "an owner stays if a protected kind cannot be listed",
      [remove(APP)],
      { unlistable: "Volume" },
      { [APP]: /^hold: It is kept, because what it owns is unknown/ },
    ],
    [
      "plain data goes even if a protected kind cannot be listed",
      [remove("Map/ns/a")],
      { unlistable: "Volume" },
      { "Map/ns/a": "delete" },
    ],
  ]);

  test("a waiver covers the objects that were named, and no later one", async () => {
    const waived = await withApprovalPasted(garbageCollection, [remove(APP)], { live: ownedBy(VOLUME, APP) });
    const withAnother = { ...waived, live: { ...waived.live, ...ownedBy("Volume/ns/new", APP) } };
    expect((await runGuard(garbageCollection, [remove(APP)], waived)).steps[0].action).toBe("delete");
    expect((await runGuard(garbageCollection, [remove(APP)], withAnother)).steps[0].action).toBe("hold");
  });
});
