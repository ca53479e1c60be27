// What waits for a stage, a window or its turn, and what is noted as under way.

import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { rollout } from "../../../src/plan/guards/rollout.ts";
import {
  create,
  entry,
  guardTable,
  objectOf,
  outcomeOf,
  remove,
  runGuard,
  stop,
  unit,
  update,
} from "../../support/planning.ts";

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
const REMOVES = /^wait: It waits for the window .* removes machines/;

describe("rollout", () => {
  guardTable(rollout, [
    ["without settings everything goes", [upgrade(A), upgrade(B)], fleet({}), { [A]: "update", [B]: "update" }],
    [
      "a replacement waits for the window, and other changes go",
      [upgrade(A), update(B)],
      fleet(CLOSED),
      { [A]: /^wait: .* opens at 2030-01-02T02:00:00Z, because the change replaces machines/, [B]: "update" },
    ],
    ["a replacement goes in the window", [upgrade(A)], fleet(OPEN), { [A]: "update" }],
    [
      "a write waits for the window if it rolls another unit",
      [update(MAP)],
      fleet(CLOSED, rolling(A)),
      { [MAP]: /^wait: .* replaces machines/ },
    ],
    [
      "a write that rolls another unit takes that unit's turn",
      [update(MAP), upgrade(B)],
      fleet(ONE, rolling(A)),
      { [MAP]: "update", [B]: /^wait: It waits for a turn behind a/ },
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
      { [A]: /^wait: .* replaces machines/ },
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
      { [A]: "update", [B]: /^wait: It waits for a turn behind a/ },
    ],
    [
      "a cluster that is under way keeps its place",
      [upgrade(A)],
      fleet(ONE, underWay(B, "progressing")),
      { [A]: /^wait: It waits for a turn behind b/ },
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
      { [A]: /^wait: It waits for the canary b/, [B]: "update" },
    ],
    [
      "a canary that is held keeps the others waiting",
      [upgrade(A), stop("hold", B)],
      fleet({ rollout: { first: ["*/b"] } }),
      { [A]: /^wait: It waits for the canary b/, [B]: "hold: given" },
    ],
  ]);

  test("the units that start are noted as under way, and those that wait are not", async () => {
    const { notes } = await runGuard(rollout, [upgrade(A), upgrade(B), update(MAP)], fleet(ONE));
    expect(Object.fromEntries(notes.rolling)).toEqual({ [A]: { rolling: "replacing" }, [MAP]: { rolling: "changed" } });
  });
});

describe("soak and deadline", () => {
  const SOAK = { rollout: { first: ["*/b"], soak: "2h" } };
  const DEADLINE = { rollout: { maxConcurrent: 2, deadline: "3h" } };
  const rollingAfter = (time) =>
    unit([B], { machines: () => [{ name: "web", count: 3, builtFrom: {}, rolloutAfter: `2030-01-01T${time}:00Z` }] });
  const recorded = (health, record) => ({
    entries: [entry(A), entry(B, { rolling: "replacing", ...record })],
    live: { [B]: objectOf(B, { health }) },
  });

  guardTable(rollout, [
    [
      "the others wait while the canary soaks",
      [upgrade(A)],
      fleet(SOAK, recorded("ready", { readyAt: "2030-01-01T10:00:01Z" })),
      { [A]: /^wait: It waits for the canary b to stay ready until 2030-01-01T12:00:01Z/ },
    ],
    [
      "the others go once the canary has soaked",
      [upgrade(A)],
      fleet(SOAK, recorded("ready", { readyAt: "2030-01-01T10:00:00Z" })),
      { [A]: "update" },
    ],
    [
      "a cluster that is no canary does not soak",
      [upgrade(A)],
      fleet({ rollout: { first: ["*/c"], soak: "2h", maxConcurrent: 1 } }, recorded("ready")),
      { [A]: "update" },
    ],
    [
      "before its deadline, a slow cluster halts nothing",
      [upgrade(A)],
      fleet(DEADLINE, recorded("progressing", { startedAt: "2030-01-01T09:00:01Z" })),
      { [A]: "update" },
    ],
    [
      "at its deadline, it counts as failed",
      [upgrade(A)],
      fleet(DEADLINE, recorded("progressing", { startedAt: "2030-01-01T09:00:00Z" })),
      { [A]: /^wait: The rollout has halted, because cluster b failed/ },
    ],
    [
      "a canary whose rollout time is still to come keeps the others waiting, and misses no deadline",
      [upgrade(A)],
      fleet(
        { rollout: { first: ["*/b"], deadline: "3h" } },
        { ...recorded("ready", { startedAt: "2030-01-01T01:00:00Z" }), units: [cluster(A), rollingAfter("13:00")] },
      ),
      { [A]: /^wait: It waits for the canary b to be ready/ },
    ],
    [
      "the others go once the canary's rollout time has passed and it is ready",
      [upgrade(A)],
      fleet({ rollout: { first: ["*/b"] } }, { ...recorded("ready"), units: [cluster(A), rollingAfter("11:00")] }),
      { [A]: "update" },
    ],
    [
      "a cluster that fails after its turn halts the rollout",
      [upgrade(A)],
      fleet(DEADLINE, { hadTurn: [B], live: { [B]: objectOf(B, { health: "failed" }) } }),
      { [A]: /^wait: The rollout has halted, because cluster b failed/ },
    ],
    [
      "a canary that loses readiness after its turn is waited for again",
      [upgrade(A)],
      fleet(SOAK, { hadTurn: [B], live: { [B]: objectOf(B, { health: "degraded" }) } }),
      { [A]: /^wait: It waits for the canary b to be ready/ },
    ],
    [
      "a failure in a cluster that the rollout has not touched halts nothing",
      [upgrade(A)],
      fleet(DEADLINE, { live: { [B]: objectOf(B, { health: "failed" }) } }),
      { [A]: "update" },
    ],
    [
      "one that is ready late lets the others go on",
      [upgrade(A)],
      fleet(DEADLINE, recorded("ready", { startedAt: "2030-01-01T01:00:00Z" })),
      { [A]: "update" },
    ],
  ]);

  test.each([
    [
      "the soak begins when the canary is first seen ready",
      SOAK,
      [],
      recorded("ready"),
      { readyAt: "2030-01-01T12:00:00Z" },
    ],
    [
      "it begins anew if the canary loses readiness",
      SOAK,
      [],
      recorded("progressing", { readyAt: "2030-01-01T11:00:00Z" }),
      {},
    ],
    [
      "it begins anew if the canary is upgraded again",
      SOAK,
      [upgrade(B)],
      recorded("ready", { readyAt: "2030-01-01T11:00:00Z" }),
      {},
    ],
    [
      "a canary that was ready in time has no deadline while it soaks",
      { rollout: { ...SOAK.rollout, deadline: "3h" } },
      [],
      recorded("ready", { startedAt: "2030-01-01T11:00:00Z" }),
      { readyAt: "2030-01-01T12:00:00Z" },
    ],
    [
      "a fix gets the whole time again",
      DEADLINE,
      [upgrade(B)],
      recorded("progressing", { startedAt: "2030-01-01T01:00:00Z" }),
      { startedAt: "2030-01-01T12:00:00Z" },
    ],
    [
      "a deadline that is set later counts from then",
      DEADLINE,
      [],
      recorded("progressing"),
      { startedAt: "2030-01-01T12:00:00Z" },
    ],
  ])("%s", async (...[, target, steps, facts, times]) => {
    const { notes } = await runGuard(rollout, steps, fleet(target, facts));
    expect(notes.rolling.get(B)).toEqual({ rolling: "replacing", ...times });
  });
});

describe("expedite", () => {
  const outcome = async (steps, facts) => outcomeOf((await runGuard(rollout, steps, facts)).steps);
  const lineFor = async (facts) => parse((await runGuard(rollout, [upgrade(A)], facts)).steps[0].expedite);

  test.each([
    ["a window", fleet(CLOSED)],
    ["a stage", fleet({ stage: 2 }, { stageWait: "Not yet." })],
    ["a turn", fleet(ONE, underWay(B, "progressing"))],
    ["a canary", fleet({ rollout: { first: ["*/b"] } }, underWay(B, "progressing"))],
    ["a halt", fleet(ONE, underWay(B, "failed"))],
  ])("the line that a wait prints skips %s", async (_what, facts) => {
    expect(await outcome([upgrade(A)], { ...facts, approvals: await lineFor(facts) })).toEqual({ [A]: "update" });
  });

  test("it covers neither another unit, nor a later change, nor drift", async () => {
    const facts = fleet(CLOSED, { approvals: await lineFor(fleet(CLOSED)) });
    const edited = { ...facts, units: [unit([[A, { version: 3 }]], { machines: cluster(A).machines })] };
    expect((await outcome([upgrade(B)], facts))[B]).toMatch(/^wait/);
    expect((await outcome([upgrade(A)], edited))[A]).toMatch(/^wait/);
    expect((await outcome([upgrade(A, "drift")], facts))[A]).toMatch(/^wait/);
  });

  test("an expedited cluster takes a place from the others", async () => {
    const { expedite } = (await runGuard(rollout, [upgrade(A), upgrade(B)], fleet(ONE))).steps[1];
    const result = await outcome([upgrade(A), upgrade(B)], fleet(ONE, { approvals: parse(expedite) }));
    expect(result).toEqual({ [A]: expect.stringMatching(/^wait: It waits for a turn behind b/), [B]: "update" });
  });
});
