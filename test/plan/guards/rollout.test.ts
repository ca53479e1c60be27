// What waits for a stage, a window or its turn, and what is noted as under way.

import { describe, expect, test } from "vitest";
import { rollout } from "../../../src/plan/guards/rollout.ts";
import { create, entry, guardTable, objectOf, remove, runGuard, stop, unit, update } from "../../support/planning.ts";

const [A, B, MAP, POOL] = ["Cluster/ns/a", "Cluster/ns/b", "Map/ns/a", "Pool/ns/web"];
const cluster = (id, count = 3) => unit([id], { machines: () => [{ name: "web", count, builtFrom: {} }] });
const upgrade = (id, cause) => update(id, { from: { version: 1 }, to: { version: 2 }, cause });
const fleet = (target, facts) => ({
  units: [cluster(A), cluster(B), unit([MAP])],
  entries: [entry(A), entry(B)],
  baseline: cluster(A),
  target,
  ...facts,
});
const underWay = (id, health) => ({
  entries: [A, B].map((each) => entry(each, each === id ? { rolling: "replacing" } : {})),
  live: { [id]: objectOf(id, { health }) },
});
const rolling = (id) => ({ effects: { [MAP]: [{ unit: id, impacts: [{ replaced: 3, upgradedInPlace: 0 }] }] } });
const CLOSED = { windows: [{ start: "0 2 * * *", duration: "1h" }] };
const OPEN = { windows: [{ start: "0 11 * * *", duration: "2h" }] };
const ONE = { rollout: { maxConcurrent: 1 } };
const REMOVES = /^wait: It removes machines/;

describe("rollout", () => {
  guardTable(rollout, [
    ["without settings everything goes", [upgrade(A), upgrade(B)], fleet({}), { [A]: "update", [B]: "update" }],
    [
      "a replacement waits for the window, and other changes go",
      [upgrade(A), update(B)],
      fleet(CLOSED),
      { [A]: /^wait: It replaces machines, .* opens at 2030-01-02T02:00:00Z/, [B]: "update" },
    ],
    ["a replacement goes in the window", [upgrade(A)], fleet(OPEN), { [A]: "update" }],
    [
      "a write waits for the window if it rolls another unit",
      [update(MAP)],
      fleet(CLOSED, rolling(A)),
      { [MAP]: /^wait: It replaces machines/ },
    ],
    [
      "and it takes that unit's turn",
      [update(MAP), upgrade(B)],
      fleet(ONE, rolling(A)),
      { [MAP]: "update", [B]: /^wait: It waits its turn behind Cluster\/ns\/a/ },
    ],
    ["a new cluster needs no window", [create(A)], fleet(CLOSED, { entries: [] }), { [A]: "create" }],
    [
      "scaling down in git waits for the window",
      [update(A)],
      fleet(CLOSED, { baseline: cluster(A, 5) }),
      { [A]: REMOVES },
    ],
    [
      "undoing a scale-up by hand waits too",
      [update(A, { from: { replicas: 5 }, to: { replicas: 3 }, cause: "drift" })],
      fleet(CLOSED),
      { [A]: REMOVES },
    ],
    ["deleting a pool waits too", [remove(POOL)], fleet(CLOSED), { [POOL]: REMOVES }],
    [
      "an edit counts as a replacement if the earlier commit is lost",
      [update(A)],
      fleet(CLOSED, { baseline: undefined }),
      { [A]: /^wait: It replaces/ },
    ],
    [
      "a commit waits for its stage, and drift does not",
      [update(MAP), update(A, { cause: "drift" })],
      fleet({ stage: 2 }, { stageWait: "Not yet." }),
      { [MAP]: "wait: Not yet.", [A]: "update" },
    ],
    [
      "clusters take turns by name",
      [upgrade(B), upgrade(A)],
      fleet(ONE),
      { [A]: "update", [B]: /^wait: It waits its turn behind Cluster\/ns\/a/ },
    ],
    [
      "a cluster that is under way keeps its place",
      [upgrade(A)],
      fleet(ONE, underWay(B, "progressing")),
      { [A]: /^wait: It waits its turn behind Cluster\/ns\/b/ },
    ],
    ["a cluster that is ready frees its place", [upgrade(A)], fleet(ONE, underWay(B, "ready")), { [A]: "update" }],
    [
      "a failure halts the others, and its own fix goes",
      [upgrade(A), upgrade(B)],
      fleet(ONE, underWay(B, "failed")),
      { [A]: /^wait: The rollout has halted/, [B]: "update" },
    ],
    [
      "the canary goes first",
      [upgrade(A), upgrade(B)],
      fleet({ rollout: { first: ["*/b"] } }),
      { [A]: /^wait: It waits until the canary/, [B]: "update" },
    ],
    [
      "a canary that is held keeps the others waiting",
      [upgrade(A), stop("hold", B)],
      fleet({ rollout: { first: ["*/b"] } }),
      { [A]: /^wait: It waits until the canary/, [B]: "hold: given" },
    ],
  ]);

  test("the units that start are noted as under way, and those that wait are not", async () => {
    const { notes } = await runGuard(rollout, [upgrade(A), upgrade(B), update(MAP)], fleet(ONE));
    expect(Object.fromEntries(notes.rolling)).toEqual({ [A]: { rolling: "replacing" }, [MAP]: { rolling: "changed" } });
  });
});
