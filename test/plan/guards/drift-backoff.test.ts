// What is written to an object that we have backed off from.

import { describe } from "vitest";
import { driftBackoff } from "../../../src/plan/guards/drift-backoff.ts";
import { create, guardTable, remove, stop, update } from "../../support/planning.ts";

const [A, B] = ["Map/ns/a", "Map/ns/b"];
const facts = { backoffs: new Map([[A, stop("block", A)]]) };

describe("drift-backoff", () => {
  guardTable(driftBackoff, [
    [
      "its drift is left, and that of others is corrected",
      [update(A, { cause: "drift" }), update(B, { cause: "drift" })],
      facts,
      { [A]: "block: given", [B]: "update" },
    ],
    ["it is not created again", [create(A, "drift")], facts, { [A]: "block: given" }],
    ["a change from git goes", [update(A)], facts, { [A]: "update" }],
    ["a deletion goes", [remove(A)], facts, { [A]: "delete" }],
  ]);
});
