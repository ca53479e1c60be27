// Which deletions need an approval, and which approval covers them.

import { describe, expect, test } from "vitest";
import { approvals } from "../../../src/plan/guards/approvals.ts";
import { entry, guardTable, objectOf, remove, runGuard, stop, unit } from "../../support/planning.ts";

const [A, B, C] = ["Map/ns/a", "Map/ns/b", "Map/ns/c"];
const [CLUSTER, POOL, VOLUME] = ["Cluster/ns/shop", "Pool/ns/web", "Volume/ns/data"];
const PROTECTED = /^hold: It is protected/;

/** Something else stays in git, so that the target is not empty. */
const owning = (ids, facts = {}) => ({
  units: [unit(["Map/ns/stays"])],
  entries: ids.map((id) => entry(id)),
  ...facts,
});
const limit = (most) => ({ deletion: { limit: most, protect: [] } });
const withPools = (...pools) => unit([CLUSTER], { machines: () => pools });

/** Someone else wrote these fields of a custom resource's spec when it was created, and we have applied it since. */
function touchedAtCreation(fields) {
  const managedFields = [
    { manager: "fleetwright", operation: "Apply", time: "later" },
    { manager: "other", operation: "Update", time: "then", fieldsV1: { "f:spec": fields } },
  ];
  const object = { ...objectOf(A, {}, { creationTimestamp: "then", managedFields }), apiVersion: "example.com/v1" };
  return owning([A], { live: { [A]: object } });
}

describe("approvals", () => {
  guardTable(approvals, [
    ["a plain object that a commit removed goes", [remove(A)], owning([A]), { [A]: "delete" }],
    ["a protected object is held", [remove(VOLUME)], owning([VOLUME]), { [VOLUME]: PROTECTED }],
    [
      "deletion.protect adds to what is protected",
      [remove(A)],
      owning([A], { fleet: { deletion: { limit: 10, protect: ["Map/*"] } } }),
      { [A]: PROTECTED },
    ],
    [
      "its exact name releases a protected object",
      [remove(VOLUME)],
      owning([VOLUME], { approvals: [{ delete: VOLUME }] }),
      { [VOLUME]: "delete" },
    ],
    [
      "a glob does not release a protected object",
      [remove(VOLUME)],
      owning([VOLUME], { approvals: [{ delete: "*" }] }),
      { [VOLUME]: PROTECTED },
    ],
    [
      "an approval for another target releases nothing",
      [remove(VOLUME)],
      owning([VOLUME], { approvals: [{ target: "lis", delete: VOLUME }] }),
      { [VOLUME]: PROTECTED },
    ],
    [
      "approving a unit covers its members",
      [remove(POOL)],
      owning([], { entries: [entry(POOL, { unit: CLUSTER })], approvals: [{ delete: CLUSTER }] }),
      { [POOL]: "delete" },
    ],
    [
      "a pool's object can be approved by the pool's name",
      [remove(POOL)],
      {
        units: [withPools()],
        baseline: withPools({ name: "web", id: POOL }),
        entries: [entry(POOL, { unit: CLUSTER })],
        approvals: [{ delete: `${CLUSTER}#web` }],
      },
      { [POOL]: "delete" },
    ],
    [
      "an object that may have moved is held",
      [remove(A)],
      owning([A], { removed: { [A]: { stillIn: "other.yaml" } } }),
      { [A]: /^hold: It may only have moved: other.yaml/ },
    ],
    [
      "an object whose commit is lost is held",
      [remove(A)],
      owning([A], { removed: { [A]: { before: "lost" } } }),
      { [A]: /^hold: The commit .* is lost/ },
    ],
    [
      "an object that no commit had is held",
      [remove(A)],
      owning([A], { removed: { [A]: { before: undefined } } }),
      { [A]: /^hold: No commit removed it/ },
    ],
    [
      "the last object of a target is held",
      [remove(A)],
      { entries: [entry(A)] },
      { [A]: /^hold: Nothing at all is left/ },
    ],
    [
      "as many deletions as the limit go",
      [remove(A), remove(B)],
      owning([A, B], { fleet: limit(2) }),
      { [A]: "delete", [B]: "delete" },
    ],
    [
      "one more than the limit holds them all",
      [remove(A), remove(B)],
      owning([A, B], { fleet: limit(1) }),
      { [A]: /^hold: It is one of 2 deletions/, [B]: /^hold: It is one of 2 deletions/ },
    ],
    [
      "approving part of a held batch does not release the rest",
      [remove(A), remove(B)],
      owning([], {
        fleet: limit(1),
        entries: [A, B].map((id) => entry(id, { removal: { heldAfter: 0 } })),
        approvals: [{ delete: A }],
      }),
      { [A]: "delete", [B]: /^hold: It is one of 2 deletions/ },
    ],
    [
      "a deletion that an earlier guard stopped counts towards the limit",
      [stop("block", A), remove(B)],
      owning([A, B], { fleet: limit(1), proposed: [remove(A), remove(B)] }),
      { [A]: "block: given", [B]: /^hold: It is one of 2 deletions/ },
    ],
    [
      "a routine deletion needs nothing, and does not count",
      [remove(POOL, { routine: true }), remove(B)],
      owning([POOL, B], { fleet: limit(1) }),
      { [POOL]: "delete", [B]: "delete" },
    ],
    [
      "a new glob covers what is up for deletion",
      [remove(A)],
      owning([A], { fleet: limit(0), approvals: [{ delete: "Map/*" }] }),
      { [A]: "delete" },
    ],
    [
      "an old glob covers only what it found",
      [remove(A), remove(C)],
      owning([], {
        fleet: limit(0),
        approvals: [{ delete: "Map/*" }],
        header: { approvals: ["Map/*"] },
        entries: [entry(A, { removal: { approvedBy: "Map/*" } }), entry(C)],
      }),
      { [A]: "delete", [C]: /^hold: It is one of 1 deletion/ },
    ],
    [
      "a glob does not cover what a later commit removed",
      [remove(A), remove(C)],
      owning([A, C], { fleet: limit(0), approvals: [{ delete: "Map/*" }], removedLater: [C] }),
      { [A]: "delete", [C]: /^hold: It is one of 1 deletion/ },
    ],
    [
      "Argo CD's Prune=confirm protects an object",
      [remove(A)],
      owning([A], {
        live: {
          [A]: objectOf(A, {}, { annotations: { "argocd.argoproj.io/sync-options": "Validate=false, Prune=confirm" } }),
        },
      }),
      { [A]: PROTECTED },
    ],
    [
      "an object that was there before us is held",
      [remove(A)],
      owning([], { entries: [entry(A, { existedBefore: true })] }),
      { [A]: /^hold: It was there before git had it/ },
    ],
    [
      "an object is held if someone else added its spec in the second of its creation",
      [remove(A)],
      touchedAtCreation({ ".": {} }),
      { [A]: /^hold: It was there/ },
    ],
    [
      "a controller that was only quick is not taken for its maker",
      [remove(A)],
      touchedAtCreation({ "f:cleanup": {} }),
      { [A]: "delete" },
    ],
    [
      "an object that the inventory had lost is held",
      [remove(A)],
      owning([], { entries: [entry(A, { recovered: true })] }),
      { [A]: /^hold: The inventory had lost it/ },
    ],
    [
      "the consequence comes first in the reason",
      [remove(VOLUME, { consequence: "Data is lost." })],
      owning([VOLUME]),
      { [VOLUME]: /^hold: Data is lost. It is protected/ },
    ],
  ]);

  test.each([
    ["its unit if that is gone from git", [unit([A])], CLUSTER],
    ["the object if its unit stays", [unit([CLUSTER])], POOL],
  ])("the line to paste names %s", async (_, units, name) => {
    const { steps } = await runGuard(approvals, [remove(POOL)], { units, entries: [entry(POOL, { unit: CLUSTER })] });
    expect(steps[0].approval).toBe(`- { target: "ams", delete: "${name}" }`);
  });

  test("the inventory is told which glob covers an object, and which objects the limit holds", async () => {
    const facts = owning([A, B], { fleet: limit(0), approvals: [{ delete: "*/a" }] });
    const { notes } = await runGuard(approvals, [remove(A), remove(B)], facts);
    expect(Object.fromEntries(notes.removals)).toEqual({ [A]: { approvedBy: "*/a" }, [B]: { heldAfter: 0 } });
  });
});
