// When a missing cluster or server is not simply created.

import { expect, test } from "vitest";
import { vanished } from "../../src/plan/preconditions.ts";
import { entry, inputOf } from "../support/planning.ts";

const CLUSTER = "Cluster/ns/shop";
const owned = { entries: [entry(CLUSTER, { uid: "first" })] };

test.each([
  ["a new cluster is created", CLUSTER, {}, undefined],
  ["a plain object is created again", "Map/ns/a", { entries: [entry("Map/ns/a")] }, undefined],
  ["a cluster that the inventory knows is held", CLUSTER, owned, "hold"],
  [
    "a cluster that only the status branch knows is held",
    CLUSTER,
    { formerUids: new Map([[CLUSTER, "first"]]) },
    "hold",
  ],
  ["a cluster waits while the status branch cannot be read", CLUSTER, { formerUids: undefined }, "wait"],
  [
    "a cluster that we deleted is created",
    CLUSTER,
    { entries: [entry(CLUSTER, { removal: { started: true } })] },
    undefined,
  ],
  [
    "an approval with its UID releases it",
    CLUSTER,
    { ...owned, approvals: [{ recreate: CLUSTER, was: "first" }] },
    undefined,
  ],
  [
    "an approval with another UID does not",
    CLUSTER,
    { ...owned, approvals: [{ recreate: CLUSTER, was: "older" }] },
    "hold",
  ],
])("%s", (_, id, facts, action) => {
  expect(vanished(inputOf(facts), id)?.action).toBe(action);
});
