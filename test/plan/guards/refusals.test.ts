// The guards that keep a refused write from being sent again in the same pass.

import { describe } from "vitest";
import { refusedApplies, refusedWrites } from "../../../src/plan/guards/refusals.ts";
import { guardTable, remove, stop, unit, update } from "../../support/planning.ts";

const [A, OLD] = ["Map/ns/a", "Map/ns/old"];
const refused = (action, id) => ({ units: [unit([A])], refusals: [stop(action, id, { reason: "refused" })] });

describe("refused-applies", () => {
  guardTable(refusedApplies, [
    ["a refused apply fails", [update(A)], refused("fail", A), { [A]: "fail: refused" }],
    ["an object that is in sync by now gets no step", [], refused("fail", A), {}],
    ["a skipped apply is left to the later guard", [update(A)], refused("wait", A), { [A]: "update" }],
    ["a refused deletion is left to the later guard", [remove(OLD)], refused("fail", OLD), { [OLD]: "delete" }],
  ]);
});

describe("refused-writes", () => {
  guardTable(refusedWrites, [
    [
      "a refused deletion fails, and other writes go",
      [remove(OLD), update(A)],
      refused("fail", OLD),
      { [OLD]: "fail: refused", [A]: "update" },
    ],
    ["a skipped apply waits", [update(A)], refused("wait", A), { [A]: "wait: refused" }],
    ["a stop from another guard keeps its reason", [stop("hold", OLD)], refused("fail", OLD), { [OLD]: "hold: given" }],
  ]);
});
