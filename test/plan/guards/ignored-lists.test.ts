// An update in which an ignored value could reach the wrong item of a list.

import { describe, expect, test } from "vitest";
import { ignoredLists } from "../../../src/plan/guards/ignored-lists.ts";
import { guardTable, runGuard, update, withApprovalPasted } from "../../support/planning.ts";

const MAP = "Map/ns/a";
const unclear = [update(MAP, { unclearLists: ["/spec/rules"] })];
const inGit = (desired) => ({ diffs: { [MAP]: { digests: { desired } } } });

describe("ignored-lists", () => {
  guardTable(ignoredLists, [
    ["an update whose items are all matched goes", [update(MAP, { unclearLists: [] })], {}, { [MAP]: "update" }],
    ["an unclear list holds it", unclear, {}, { [MAP]: /^hold: The items of \/spec\/rules have no key/ }],
  ]);

  test("a waiver covers one version of the object", async () => {
    const waived = await withApprovalPasted(ignoredLists, unclear, inGit("first"));
    expect((await runGuard(ignoredLists, unclear, waived)).steps[0].action).toBe("update");
    expect((await runGuard(ignoredLists, unclear, { ...waived, ...inGit("second") })).steps[0].action).toBe("hold");
  });
});
