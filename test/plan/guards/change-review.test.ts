// The review of a unit's change before it is applied.

import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { machineChanges } from "../../../src/plan/guards/machines.ts";
import { create, entry, guardTable, runGuard, unit, update } from "../../support/planning.ts";

const [CLUSTER, POOL] = ["Cluster/ns/shop", "Pool/ns/web"];
const at = (version, fields) => unit([[CLUSTER, { version }], POOL], fields);
const withPools = (...pools) => at(1, { machines: () => pools });
const upgrade = (cause) => update(CLUSTER, { from: { version: 1 }, to: { version: 2 }, cause });
const running = (now, baseline, facts) => ({
  units: [now],
  baseline,
  entries: [entry(CLUSTER), entry(POOL, { unit: CLUSTER })],
  ...facts,
});
const ERROR = { file: "a.yaml", line: 3, message: "it is a downgrade", fix: "Revert it.", waiver: "- { waive }" };
const UNASKED = /^hold: Applying would replace machines, and no commit asked for that: \/spec\/version/;

describe("machine-changes", () => {
  guardTable(machineChanges, [
    ["an upgrade that a commit asked for goes", [upgrade("git")], running(at(2), at(1)), { [CLUSTER]: "update" }],
    [
      "a replacement that the commit did not ask for is held",
      [upgrade("git")],
      running(at(2), at(2)),
      { [CLUSTER]: UNASKED },
    ],
    [
      "a replacement is held if the earlier commit is lost",
      [upgrade("git")],
      running(at(2), undefined),
      { [CLUSTER]: UNASKED },
    ],
    [
      "undoing a hand edit is held if it replaces machines",
      [upgrade("drift")],
      running(at(2), at(1)),
      { [CLUSTER]: UNASKED },
    ],
    [
      "undoing another hand edit goes",
      [update(CLUSTER, { cause: "drift" })],
      running(at(1), at(1)),
      { [CLUSTER]: "update" },
    ],
    [
      "drift that is only reported is not reviewed",
      [upgrade("drift")],
      running(at(2), at(2), { target: { drift: "report" } }),
      { [CLUSTER]: "update" },
    ],
    [
      "a broken rule blocks the root, even if only a member changes",
      [update(POOL)],
      running(at(1), at(1), { errors: [ERROR, ERROR] }),
      { [CLUSTER]: "block: a.yaml:3: it is a downgrade (and 1 more). Revert it.", [POOL]: "update" },
    ],
    [
      "a new unit has no change to break a rule",
      [create(CLUSTER)],
      { units: [at(1)], errors: [ERROR] },
      { [CLUSTER]: "create" },
    ],
    [
      "a provider can block its unit",
      [create(CLUSTER)],
      { units: [at(1, { blockedBy: () => "It needs a key." })] },
      { [CLUSTER]: "block: It needs a key." },
    ],
    [
      "removing a pool without an object is held",
      [update(CLUSTER)],
      running(withPools(), withPools({ name: "web", count: 3 })),
      { [CLUSTER]: /^hold: The change removes its pool web, with 3 machines/ },
    ],
    [
      "approving that pool releases it",
      [update(CLUSTER)],
      running(withPools(), withPools({ name: "web", count: 3 }), { approvals: [{ delete: `${CLUSTER}#web` }] }),
      { [CLUSTER]: "update" },
    ],
    [
      "a pool with an object is left to the guards on deletions",
      [update(CLUSTER)],
      running(withPools(), withPools({ name: "web", id: POOL })),
      { [CLUSTER]: "update" },
    ],
    [
      "an adoption that drops a cluster's fields is held",
      [update(CLUSTER, { dropped: ["/spec/a"] })],
      running(at(1), at(1)),
      { [CLUSTER]: /^hold: Adopting it would remove/ },
    ],
    [
      "an adoption that drops a plain object's fields goes",
      [update("Map/ns/a", { dropped: ["/spec/a"] })],
      { units: [unit(["Map/ns/a"])] },
      { "Map/ns/a": "update" },
    ],
  ]);

  test("the waiver that a hold prints releases that change, and no other", async () => {
    const held = await runGuard(machineChanges, [upgrade("drift")], running(at(2), at(2)));
    const waived = running(at(2), at(2), { approvals: parse(held.steps[0].approval) });
    const another = update(CLUSTER, { from: { version: 0 }, to: { version: 2 }, cause: "drift" });
    expect((await runGuard(machineChanges, [upgrade("drift")], waived)).steps[0].action).toBe("update");
    expect((await runGuard(machineChanges, [another], waived)).steps[0].action).toBe("hold");
  });
});
