// An object stays while something uses it.

import { describe, expect, test } from "vitest";
import { inUse } from "../../../src/plan/guards/in-use.ts";
import {
  entry,
  guardTable,
  objectOf,
  remove,
  runGuard,
  stop,
  unit,
  update,
  withApprovalPasted,
} from "../../support/planning.ts";

const [MAP, APP] = ["Map/ns/settings", "App/ns/web"];
const usedBy = (metadata, facts) => ({
  entries: [entry(MAP)],
  live: { [APP]: objectOf(APP, { uses: [MAP] }, metadata) },
  ...facts,
});
const inGit = { units: [unit([[APP, { uses: [MAP] }]])] };
const HELD = /^hold: It is used by App\/ns\/web, which stays/;
const WAITS = /^wait: It is used by App\/ns\/web, and is deleted once nothing uses it/;

describe("in-use", () => {
  guardTable(inUse, [
    ["an object that nothing uses goes", [remove(MAP)], { live: { [APP]: objectOf(APP) } }, { [MAP]: "delete" }],
    ["a workload in git keeps it", [remove(MAP)], usedBy({}, inGit), { [MAP]: HELD }],
    ["someone else's workload keeps it", [remove(MAP)], usedBy({}), { [MAP]: HELD }],
    [
      "a workload whose update was refused keeps it",
      [stop("fail", APP), remove(MAP)],
      usedBy({}, inGit),
      { [APP]: "fail: given", [MAP]: HELD },
    ],
    [
      "it waits for a workload that is being updated",
      [update(APP), remove(MAP)],
      usedBy({}, inGit),
      { [APP]: "update", [MAP]: WAITS },
    ],
    [
      "it waits for what a controller has made",
      [remove(MAP)],
      usedBy({ ownerReferences: [{ uid: "x" }] }),
      { [MAP]: WAITS },
    ],
    ["a workload that git is about to create counts", [remove(MAP)], inGit, { [MAP]: HELD }],
    [
      "it stays if its users cannot be listed",
      [remove(MAP)],
      { unlistable: "App" },
      { [MAP]: /^hold: It is kept, because what uses it is unknown: .*forbidden/ },
    ],
    [
      "a kind that nothing can use needs no list",
      [remove("Note/ns/a")],
      { unlistable: "App" },
      { "Note/ns/a": "delete" },
    ],
  ]);

  test("the waiver that it prints lets the object go", async () => {
    const waived = await withApprovalPasted(inUse, [remove(MAP)], usedBy({}));
    expect((await runGuard(inUse, [remove(MAP)], waived)).steps[0].action).toBe("delete");
  });
});
