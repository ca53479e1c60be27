// What a write may do to running machines, and who must have asked for it.

import { describe, expect, test } from "vitest";
import { machineEffects } from "../../../src/plan/guards/machine-effects.ts";
import { entry, guardTable, objectOf, runGuard, unit, update, withApprovalPasted } from "../../support/planning.ts";

const [SHOP, TILL, CLASS] = ["Cluster/ns/shop", "Cluster/ns/till", "Class/ns/standard"];
const spec = (version, pools = { web: 3 }) => ({ version, pools });

/** The steps and the facts for a cluster that is `live`, and that git had `earlier` and has `now`. */
function change({ live, earlier, now, cause = "git", ...facts }) {
  const baseline =
    earlier && unit([[SHOP, earlier]], { machines: () => Object.keys(earlier.pools).map((name) => ({ name })) });
  const step = update(SHOP, { from: live, to: now, cause });
  return [[step], { units: [unit([[SHOP, now]])], entries: [entry(SHOP)], baseline, ...facts }];
}

/** An edit of the image in a class that two clusters are built from. One of them is not ours. */
function classEdit({ cause = "git", ...facts }) {
  const cluster = (id) => objectOf(id, { class: CLASS, pools: { web: 2 } });
  return [
    [update(CLASS, { from: { image: "a" }, to: { image: "b" }, cause })],
    {
      units: [unit([[CLASS, { image: "b" }]])],
      entries: [entry(CLASS), entry(SHOP)],
      live: { [SHOP]: cluster(SHOP), [TILL]: cluster(TILL) },
      baseline: unit([[CLASS, { image: "a" }]]),
      ...facts,
    },
  ];
}

const GOES = { [SHOP]: "update" };
const UNASKED = {
  [SHOP]: /^hold: Applying would replace machines, and no commit asked for that: \/spec\/version.* 3 machines/,
};
const withBatch = spec(1, { web: 3, batch: 20 });

describe("machine-effects", () => {
  guardTable(machineEffects, [
    ["an upgrade that a commit asked for goes", ...change({ live: spec(1), earlier: spec(1), now: spec(2) }), GOES],
    [
      "a replacement that the commit did not ask for is held",
      ...change({ live: spec(1), earlier: spec(2), now: spec(2) }),
      UNASKED,
    ],
    ["a replacement is held if the earlier commit is lost", ...change({ live: spec(1), now: spec(2) }), UNASKED],
    [
      "undoing a hand edit is held if it replaces machines",
      ...change({ live: spec(1), earlier: spec(1), now: spec(2), cause: "drift" }),
      UNASKED,
    ],
    [
      "undoing another hand edit goes",
      ...change({ live: { ...spec(1), note: "a" }, now: { ...spec(1), note: "b" }, cause: "drift" }),
      GOES,
    ],
    [
      "drift that is only reported is not judged",
      ...change({ live: spec(1), now: spec(2), cause: "drift", target: { drift: "report" } }),
      GOES,
    ],
    [
      "a pool that git removes is held",
      ...change({ live: withBatch, earlier: withBatch, now: spec(1) }),
      { [SHOP]: /^hold: The change removes its pool batch, with 20 machines/ },
    ],
    [
      "a pool that git lacks is held if the earlier commit is lost",
      ...change({ live: withBatch, now: spec(1) }),
      { [SHOP]: /^hold: It has a pool batch with 20 machines, which git lacks/ },
    ],
    [
      "a pool that someone added by hand is held",
      ...change({ live: withBatch, earlier: spec(1), now: spec(1), cause: "drift" }),
      { [SHOP]: /^hold: It has a pool batch/ },
    ],
    [
      "a pool that git lacks is held on a first sync",
      ...change({ live: withBatch, now: spec(1), entries: [] }),
      { [SHOP]: /^hold: It has a pool batch/ },
    ],
    [
      "approving the pool releases it",
      ...change({ live: withBatch, now: spec(1), approvals: [{ delete: `${SHOP}#batch` }] }),
      GOES,
    ],
    [
      "approving another pool does not release it",
      ...change({ live: withBatch, now: spec(1), approvals: [{ delete: `${SHOP}#web` }] }),
      { [SHOP]: /^hold: / },
    ],
    ["scaling down goes, even without history", ...change({ live: spec(1), now: spec(1, { web: 1 }) }), GOES],
    [
      "a first sync does not shrink a running pool",
      ...change({ live: spec(1), now: spec(1, { web: 1 }), entries: [] }),
      { [SHOP]: /^hold: Applying would remove machines.*web from 3 to 1/ },
    ],
    ["a first sync may grow one", ...change({ live: spec(1), now: spec(1, { web: 5 }), entries: [] }), GOES],
    ["a class edit that a commit asked for goes", ...classEdit({}), { [CLASS]: "update" }],
    [
      "undoing a hand edit of a class is held",
      ...classEdit({ cause: "drift" }),
      { [CLASS]: /^hold: .*image of web in Cluster\/ns\/shop.* 4 machines/ },
    ],
    [
      "a class edit is held if it rolls more clusters than the limit",
      ...classEdit({ target: { rollout: { maxConcurrent: 1 } } }),
      { [CLASS]: /^hold: It replaces machines in 2 clusters at once.*maxConcurrent is 1/ },
    ],
    [
      "a class edit is held if it rolls the canary together with others",
      ...classEdit({ target: { rollout: { first: [SHOP] } } }),
      { [CLASS]: /^hold: .*the canary Cluster\/ns\/shop is to go first/ },
    ],
    [
      "a class is not written while its clusters cannot be read",
      ...classEdit({ unlistable: "Cluster" }),
      { [CLASS]: /^fail: .*built from it are unknown/ },
    ],
  ]);

  test("tells the later guards which clusters a class edit reaches", async () => {
    const { notes } = await runGuard(machineEffects, ...classEdit({}));
    expect(notes.effects.get(CLASS).map((effect) => [effect.unit, effect.impacts[0].replaced])).toEqual([
      [SHOP, 2],
      [TILL, 2],
    ]);
  });

  test("the waiver that a hold prints releases that change, and no other", async () => {
    const [steps, facts] = change({ live: spec(1), now: spec(2), cause: "drift" });
    const [another] = change({ live: spec(0), now: spec(2), cause: "drift" });
    const waived = await withApprovalPasted(machineEffects, steps, facts);
    expect((await runGuard(machineEffects, steps, waived)).steps[0].action).toBe("update");
    expect((await runGuard(machineEffects, another, waived)).steps[0].action).toBe("hold");
  });
});
