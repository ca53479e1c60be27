// When a commit may reach the add-ons of a workload cluster.

import { expect, test } from "vitest";
import { workloadWait } from "../../src/plan/workload-turns.ts";

const NOW = new Date("2030-01-01T12:00:00Z");
const unitOf = (name) => `Cluster.cluster.x-k8s.io/shops/${name}`;
const DONE = { revision: "new", appliedRevision: "new", state: "synced", units: [], held: [] };
const BEHIND = { ...DONE, revision: "old", appliedRevision: "old" };
const NEW = { ...BEHIND, appliedRevision: null };
const UNDER_WAY = { ...DONE, settling: ["x"], units: [{ name: "x", health: "progressing" }] };
const FAILED = { ...UNDER_WAY, units: [{ name: "x", health: "failed" }] };
const DOWN = { ...BEHIND, revision: "new", state: "unreachable" };

/** Why b waits. The clusters are a, b and the canary z. */
function waitOfB({ a = DONE, b = BEHIND, z = DONE, rollout = {}, cluster = {}, readsCluster }) {
  const parentOf = (name) => ({
    target: "ams",
    cluster: { unit: unitOf(name) },
    rollout: { first: ["*/z"], maxConcurrent: 1, ...rollout },
    readsCluster,
  });
  const declared = [..."abz"].map((name) => ({ name, parent: parentOf(name) }));
  const units = [..."abz"].map((name) => ({ name: unitOf(name), health: "ready", ...(name === "b" && cluster) }));
  const statuses = { ams: { ...DONE, units }, a, b, z };
  return (
    workloadWait(declared[1], { declared, commit: "new", now: NOW, statusOf: (name) => statuses[name] })?.reason ??
    "goes"
  );
}

test.each([
  ["all before it are done", {}, "goes"],
  ["the canary has not reported", { z: BEHIND }, "for the canary z"],
  ["the canary is not ready", { z: UNDER_WAY }, "for the canary z"],
  ["the canary is down", { z: DOWN }, "canary z, which is unreachable"],
  [
    "the canary soaks",
    { rollout: { soak: "2h" }, z: { ...DONE, settledAt: "2030-01-01T11:00:00Z" } },
    "until 2030-01-01T13:00",
  ],
  ["the canary has soaked", { rollout: { soak: "2h" }, z: { ...DONE, settledAt: "2030-01-01T09:00:00Z" } }, "goes"],
  ["one before it has yet to go", { a: BEHIND }, "for a turn"],
  ["one is under way", { a: UNDER_WAY }, "for a turn"],
  ["one is under way, and two may be", { a: UNDER_WAY, rollout: { maxConcurrent: 2 } }, "goes"],
  ["another is down", { a: DOWN }, "goes"],
  ["another has failed", { a: FAILED, rollout: { maxConcurrent: 2 } }, "has halted"],
  ["it has failed itself", { a: UNDER_WAY, b: FAILED }, "goes"],
  ["it is new", { z: BEHIND, b: NEW, cluster: { health: "progressing" } }, "goes"],
  ["it runs, and gets its first add-ons", { z: BEHIND, b: NEW }, "for the canary z"],
  [
    "it has its add-ons, and has never been ready",
    { z: BEHIND, cluster: { health: "progressing" } },
    "for the canary z",
  ],
  [
    "it is being upgraded",
    { z: BEHIND, b: NEW, cluster: { health: "progressing", readyWith: {} } },
    "for the canary z",
  ],
  ["the cluster has never been applied", { cluster: { appliedFrom: null } }, "has applied the cluster b"],
  ["the cluster's own change waits", { cluster: { appliedFrom: "old" } }, "goes"],
  [
    "that change is in the add-ons too",
    { cluster: { appliedFrom: "old" }, readsCluster: true },
    "this commit to the cluster b",
  ],
])("if %s", (_, facts, expected) => {
  expect(waitOfB(facts)).toContain(expected);
});
