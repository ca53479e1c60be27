// The review of a unit's change before it is applied.

import { describe } from "vitest";
import { changeReview } from "../../../src/plan/guards/change-review.ts";
import { create, entry, guardTable, unit, update } from "../../support/planning.ts";

const [CLUSTER, POOL] = ["Cluster/ns/shop", "Pool/ns/web"];
const at = (version, fields) => unit([[CLUSTER, { version }], POOL], fields);
const running = (now, baseline, facts) => ({
  units: [now],
  baseline,
  entries: [entry(CLUSTER), entry(POOL, { unit: CLUSTER })],
  ...facts,
});
const ERROR = { file: "a.yaml", line: 3, message: "it is a downgrade", fix: "Revert it.", waiver: "- { waive }" };
const BLOCKED = /^block: a.yaml:3: it is a downgrade/;
const untouched = { diffs: { [CLUSTER]: { digests: { live: "l" } } } };

describe("change-review", () => {
  guardTable(changeReview, [
    ["a change that breaks no rule goes", [update(CLUSTER)], running(at(2), at(1)), { [CLUSTER]: "update" }],
    [
      "if the earlier commit is lost, the live object is the base",
      [update(CLUSTER)],
      running(at(2), undefined, { errorsAgainstLive: [ERROR], ...untouched }),
      { [CLUSTER]: BLOCKED },
    ],
    [
      "if someone has edited the live object, that is the base",
      [update(CLUSTER)],
      running(at(2), at(1), { errorsAgainstLive: [ERROR], diffs: { [CLUSTER]: { digests: { live: "edited" } } } }),
      { [CLUSTER]: BLOCKED },
    ],
    [
      "an object that is as we left it is judged by git alone",
      [update(CLUSTER)],
      running(at(2), at(1), { errorsAgainstLive: [ERROR], ...untouched }),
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
});
