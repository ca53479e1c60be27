// When a unit that is not ready counts as degraded, and when as progressing.

import { expect, test } from "vitest";
import { specDigest, withMemory } from "../../src/reconcile/health-memory.ts";
import { inputOf, objectOf, unit } from "../support/planning.ts";

/** Each sighting is "health digest", and may go on with "rolling". They are ten minutes apart unless it says "soon". */
function healthsOver(sightings) {
  let [last, time] = [undefined, 0];
  return sightings.map((sighting) => {
    const [health, digest, ...marks] = sighting.split(" ");
    time += marks.includes("soon") ? 5000 : 600_000;
    const seen = { health: { health, message: "" }, digest, isRolling: marks.includes("rolling"), now: new Date(time) };
    const remembered = withMemory(seen, last);
    last = remembered.readyWith;
    return remembered.health.health;
  });
}

test.each([
  ["a unit that has never been ready", ["progressing a", "progressing a"], "progressing"],
  ["an outage", ["ready a", "progressing a"], "degraded"],
  [
    "an outage just after a change has ended",
    ["ready a", "progressing b", "ready b", "progressing b soon"],
    "degraded",
  ],
  ["an edit", ["ready a", "progressing b"], "progressing"],
  ["an edit that takes long", ["ready a", "progressing b", "progressing b", "progressing b"], "progressing"],
  ["an edit on which the controller acts a moment later", ["ready a", "ready b", "progressing b soon"], "progressing"],
  ["an outage long after a harmless edit", ["ready a", "ready b", "progressing b"], "degraded"],
  [
    "a rollout that its controller began by itself",
    ["ready a", "progressing a rolling", "progressing a"],
    "progressing",
  ],
  ["an edit during an outage", ["ready a", "progressing a", "progressing b"], "degraded"],
  ["an outage that its provider first called a failure", ["ready a", "failed a", "progressing a"], "degraded"],
  ["a failed change that is tried again", ["ready a", "failed b", "progressing b"], "progressing"],
  ["an outage that began while it could not be read", ["ready a", "unknown", "progressing a"], "degraded"],
  ["an edit after a recovery", ["ready a", "progressing a", "ready a", "progressing b"], "progressing"],
  ["a failure", ["ready a", "failed a"], "failed"],
])("%s: %j ends as %s", (_title, sightings, expected) => {
  expect(healthsOver(sightings).at(-1)).toBe(expected);
});

const [CLUSTER, CLASS, TEMPLATE] = ["Cluster/ns/a", "Class/ns/a", "Cluster/ns/template"];

function digestWith({ generations = {}, uid = "1", sizes = [3] }) {
  const live = (id, spec) => ({ ...objectOf(id, spec, { uid, generation: generations[id] ?? 1 }), status: {} });
  const objects = {
    [CLUSTER]: live(CLUSTER, { needs: [TEMPLATE] }),
    [TEMPLATE]: live(TEMPLATE, { needs: [CLASS] }),
    [CLASS]: live(CLASS),
  };
  return specDigest(inputOf({ live: objects }), unit([CLUSTER], { machines: () => [] }), sizes);
}

test.each([
  ["its own spec", { generations: { [CLUSTER]: 2 } }],
  ["something that it is built from, however indirectly", { generations: { [CLASS]: 2 } }],
  ["its size, as an autoscaler sets it", { sizes: [4] }],
  ["its UID", { uid: "2" }],
])("the digest follows %s", (_what, facts) => {
  expect(digestWith({})).toBe(digestWith({}));
  expect(digestWith(facts)).not.toBe(digestWith({}));
});
