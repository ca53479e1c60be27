// What is written while the newest commit has errors.

import { describe } from "vitest";
import { brokenCommit } from "../../../src/plan/guards/broken-commit.ts";
import { create, guardTable, update } from "../../support/planning.ts";

const [A, B] = ["Map/ns/a", "Map/ns/b"];
const WAITS = "wait: It waits for a commit without errors.";

describe("broken-commit", () => {
  guardTable(brokenCommit, [
    ["changes from git wait", [update(A), create(B)], { isHealingOnly: true }, { [A]: WAITS, [B]: WAITS }],
    [
      "drift is corrected",
      [update(A, { cause: "drift" }), create(B, "drift")],
      { isHealingOnly: true },
      { [A]: "update", [B]: "create" },
    ],
    ["a valid commit is applied", [update(A)], {}, { [A]: "update" }],
  ]);
});
