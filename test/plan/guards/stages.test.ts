// When an earlier stage is done with a commit.

import { expect, test } from "vitest";
import { stageWait } from "../../../src/plan/guards/stages.ts";

const DONE = { revision: "new", appliedRevision: "new", state: "synced", units: [] };
const failed = { units: [{ name: "a", health: "failed" }] };

test.each([
  ["it has applied the commit", DONE, undefined],
  ["a unit that the commit did not change has failed", { ...DONE, ...failed }, undefined],
  ["it has no report", undefined, "has not reported on this commit"],
  ["its report is of an older commit", { ...DONE, revision: "old" }, "has not reported on this commit"],
  ["it has applied only part of the commit", { ...DONE, appliedRevision: "old", state: "held" }, "is held"],
  [
    "part of the commit waits there",
    { ...DONE, appliedRevision: "old", state: "waiting" },
    "has not applied all of this commit yet",
  ],
  ["it cannot be reached", { ...DONE, state: "unreachable" }, "is unreachable"],
  ["a changed unit is not ready yet", { ...DONE, settling: ["a"] }, "waits for a to be ready"],
  ["a changed unit has failed", { ...DONE, ...failed, settling: ["a"] }, "has stopped, as a has failed"],
])("the earlier stage when %s", (_, status, cause) => {
  const reason = stageWait([{ name: "lab", stage: 1 }], "new", () => status);
  expect(reason).toBe(cause && `It waits for stage 1: target lab ${cause}.`);
});
