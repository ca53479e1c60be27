// How a rollout follows its clusters from one status to the next.

import { expect, test } from "vitest";
import { nextRollouts } from "../../src/reconcile/rollouts.ts";

const id = (name) => `Cluster/ns/${name}`;

/**
 * Each pass maps a cluster to "health commit", followed by "started", "queued", "held" or "soaking" where that applies.
 * The commit is the last one that changed it.
 */
function follow(passes, more = {}) {
  let rollouts = [];
  for (const [index, pass] of passes.entries()) {
    const clusters = Object.entries(pass).map(([name, text]) => [id(name), ...text.split(" ")]);
    const marked = (mark) => clusters.filter((words) => words.includes(mark)).map(([name]) => name);
    const units = clusters.map(([name, health, revision, mark]) => ({
      name,
      health,
      message: health === "failed" ? "a node did not join" : "",
      change: { revision },
      ...(["queued", "held"].includes(mark) && { applying: { reason: "It waits for the canary." } }),
    }));
    rollouts = nextRollouts(rollouts, {
      units: new Map(units.map((unit) => [unit.name, unit])),
      started: new Map(marked("started").map((name) => [name, [name]])),
      queued: new Map(marked("queued").map((name) => [name, [name]])),
      progress: new Map(marked("soaking").map((name) => [name, { readyAt: "then" }])),
      settings: { first: ["*/c"], maxConcurrent: 1 },
      head: { revision: "head" },
      now: new Date(index * 60_000),
      ...(index === passes.length - 1 && more),
    });
  }
  return rollouts;
}

const summaryOf = (rollouts) =>
  rollouts.map(
    ({ revision, state, clusters }) => `${revision} ${state}: ${clusters.map((turn) => turn.state).join(" ")}`,
  );

const BEGUN = { a: "ready 1 queued", b: "ready 1 queued", c: "progressing 1 started" };
const HALTED = { ...BEGUN, c: "failed 1" };
const DONE = { a: "ready 1", b: "ready 1", c: "ready 1" };

test.each([
  ["the canary is under way", [BEGUN], ["1 running: running waiting waiting"]],
  ["all wait for a window", [{ ...BEGUN, c: "ready 1 queued" }], ["1 waiting: waiting waiting waiting"]],
  ["the canary soaks", [BEGUN, { ...BEGUN, c: "ready 1 soaking" }], ["1 running: soaking waiting waiting"]],
  [
    "the canary fails after its turn",
    [BEGUN, { ...BEGUN, a: "progressing 1 started", c: "ready 1" }, { ...BEGUN, a: "ready 1", c: "failed 1" }],
    ["1 halted: failed done waiting"],
  ],
  ["the canary fails", [BEGUN, HALTED], ["1 halted: failed waiting waiting"]],
  [
    "a hold on the failed canary",
    [BEGUN, HALTED, { ...HALTED, c: "failed 2 held" }],
    ["1 halted: failed waiting waiting"],
  ],
  ["the canary cannot be read", [BEGUN, HALTED, { ...HALTED, c: "unknown 1" }], ["1 halted: failed waiting waiting"]],
  [
    "the others are reverted",
    [BEGUN, HALTED, { a: "ready 2", b: "ready 2", c: "failed 1" }],
    ["1 failed: failed cancelled cancelled"],
  ],
  [
    "the canary recovers after that",
    [BEGUN, HALTED, { a: "ready 2", b: "ready 2", c: "failed 1" }, { a: "ready 2", b: "ready 2", c: "ready 1" }],
    ["1 cancelled: done cancelled cancelled"],
  ],
  [
    "a fix for the canary",
    [BEGUN, HALTED, { ...BEGUN, c: "progressing 2 started" }],
    ["2 running: running", "1 waiting: superseded waiting waiting"],
  ],
  [
    "a cluster that was waiting is held",
    [BEGUN, { ...BEGUN, a: "ready 1 held", c: "ready 1" }],
    ["1 waiting: done waiting waiting"],
  ],
  ["the status of the pass that wrote them was lost", [BEGUN, DONE], ["1 done: done done done"]],
  ["an outage after the end", [BEGUN, DONE, { ...DONE, a: "failed 1" }], ["1 done: done done done"]],
  ["a waiting cluster is deleted", [BEGUN, { b: "ready 1", c: "ready 1" }], ["1 cancelled: done cancelled done"]],
  ["a change that replaces nothing", [DONE], []],
])("%s", (_title, passes, expected) => {
  expect(summaryOf(follow(passes))).toEqual(expected);
});

test("a commit with errors cancels nothing", () => {
  const rollouts = follow([BEGUN, { a: "ready 0", b: "ready 0", c: "progressing 1" }], { isHealingOnly: true });
  expect(summaryOf(rollouts)).toEqual(["1 running: running waiting waiting"]);
});

test("the canary has the first wave", () => {
  expect(follow([BEGUN])[0].clusters).toMatchObject([
    { name: id("c"), wave: 1, canary: true },
    { name: id("a"), wave: 2 },
    { name: id("b"), wave: 3 },
  ]);
});

test("a halt leads with its cause, and does not advise reverting the cluster that has moved", () => {
  expect(follow([BEGUN, HALTED])[0].message).toMatch(
    /^c failed: a node did not join\. .* revert only the clusters that have not started/,
  );
});

test("time alone changes nothing", () => {
  expect(follow([BEGUN, HALTED, HALTED, HALTED])).toEqual(follow([BEGUN, HALTED]));
  expect(follow([BEGUN, DONE, DONE])).toEqual(follow([BEGUN, DONE]));
});

test("the last three that have ended are kept", () => {
  const passes = [1, 2, 3, 4, 5].flatMap((commit) => [
    { a: `progressing ${commit} started` },
    { a: `ready ${commit}` },
  ]);
  expect(follow(passes).map(({ revision }) => revision)).toEqual(["5", "4", "3"]);
});
