// What is proposed for an object that git no longer has.

import { expect, test } from "vitest";
import { proposePruning } from "../../src/plan/prune.ts";
import { entry, inputOf, lookupsOf, objectOf, unit } from "../support/planning.ts";

const [ROOT, MEMBER] = ["Cluster/ns/shop", "Pool/ns/web"];
const KEEP = { annotations: { "fleetwright.dev/prune": "false" } };
const entries = [entry(ROOT), entry(MEMBER, { unit: ROOT })];
const liveRoot = (metadata) => ({ live: { [ROOT]: objectOf(ROOT, {}, metadata) } });
const recoveredRoot = (metadata) => ({
  entries: [entry(ROOT, { uid: undefined, recovered: true }), entries[1]],
  ...liveRoot(metadata),
});

test.each([
  ["what we own is deleted", {}, "delete", "delete"],
  ["what is gone is forgotten", { live: { [ROOT]: "absent" } }, "forget", "delete"],
  ["someone else's object of the same name is forgotten", liveRoot({ uid: "theirs" }), "forget", "delete"],
  ["a recovered object that no manager has fields in may be ours", recoveredRoot({}), "delete", "delete"],
  [
    "a recovered object that only others have fields in is forgotten",
    recoveredRoot({ managedFields: [{ manager: "kubectl-create" }] }),
    "forget",
    "delete",
  ],
  ["a root that is marked to keep takes its unit out of the inventory", liveRoot(KEEP), "forget", "forget"],
  [
    "the mark counts in git's last version too",
    { removed: { [ROOT]: { before: objectOf(ROOT, {}, KEEP) } } },
    "forget",
    "forget",
  ],
  [
    "an object that is desired under another kind stays",
    { units: [unit(["Other/ns/shop"])], live: { "Other/ns/shop": objectOf(ROOT) } },
    "forget",
    "delete",
  ],
  ["a terminating object is waited for", liveRoot({ deletionTimestamp: "2030-01-01T00:00:00Z" }), "wait", "delete"],
  ["a member that cannot be read stops its unit", { live: { [ROOT]: "unknown" } }, "fail", "wait"],
  ["a commit with errors prunes nothing", { isHealingOnly: true }, undefined, undefined],
])("%s", async (_, { removed, ...facts }, root, member) => {
  const { steps, forget } = await proposePruning(inputOf({ entries, ...facts }), lookupsOf({ removed }));
  const actionOn = (id) => (forget.includes(id) ? "forget" : steps.find((step) => step.id === id)?.action);
  expect({ root: actionOn(ROOT), member: actionOn(MEMBER) }).toEqual({ root, member });
});
