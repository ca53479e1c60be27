// The hot-fix annotation.

import { describe } from "vitest";
import { suspendedUnits } from "../../../src/plan/guards/suspension.ts";
import { guardTable, objectOf, remove, unit, update } from "../../support/planning.ts";

const [CLUSTER, POOL, MAP] = ["Cluster/ns/shop", "Pool/ns/web", "Map/ns/a"];

function suspended(id, until) {
  const object = objectOf(id, {}, { annotations: { "fleetwright.dev/suspend-until": until } });
  return { units: [unit([CLUSTER, POOL])], live: { [id]: object } };
}

describe("suspension", () => {
  const NOT_A_TIME = /^wait: .* is not a time/;
  guardTable(suspendedUnits, [
    [
      "one member suspends its unit, and no other",
      [update(CLUSTER), remove(MAP)],
      suspended(POOL, "2030-01-02T00:00:00Z"),
      { [CLUSTER]: /^wait: It is left alone until 2030-01-02T00:00:00Z/, [MAP]: "delete" },
    ],
    [
      "it stops a deletion",
      [remove(MAP)],
      suspended(MAP, "2030-01-01T14:00:00+01:00"),
      { [MAP]: /^wait: .* until 2030-01-01T13:00:00Z/ },
    ],
    [
      "a time that has passed suspends nothing",
      [update(CLUSTER)],
      suspended(CLUSTER, "2030-01-01T12:00:00Z"),
      { [CLUSTER]: "update" },
    ],
    ["a word suspends", [update(CLUSTER)], suspended(CLUSTER, "tomorrow"), { [CLUSTER]: NOT_A_TIME }],
    [
      "a time without a zone suspends",
      [update(CLUSTER)],
      suspended(CLUSTER, "2020-01-01T00:00:00"),
      { [CLUSTER]: NOT_A_TIME },
    ],
  ]);
});
