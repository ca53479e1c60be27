// Adding and removing approvals leaves the rest of `fleetwright.yaml` as it is written.

import { expect, test } from "vitest";
import { withApprovals, withoutApprovals } from "../../src/edit/approvals-text.ts";

const NEW = { target: "a", delete: "B/c" };
const LINE = '- { target: "a", delete: "B/c" }';
const JSON_LINE = JSON.stringify(NEW);

test.each([
  ["kind: Fleet", `kind: Fleet\nspec:\n  approvals:\n    ${LINE}\n`],
  ["spec: {} # ours\nkind: Fleet\n", `spec: # ours\n  approvals:\n    ${LINE}\nkind: Fleet\n`],
  [
    "spec:\n    exclude:\n    - a # why\nkind: Fleet\n",
    `spec:\n    exclude:\n    - a # why\n    approvals:\n      ${LINE}\nkind: Fleet\n`,
  ],
  ["spec:\r\n  approvals: []\r\n", `spec:\r\n  approvals:\r\n    ${LINE}\r\n`],
  [
    "spec:\n  approvals:\n    # none\n  exclude: [a]\n",
    `spec:\n  approvals:\n    ${LINE}\n    # none\n  exclude: [a]\n`,
  ],
  [
    "spec:\n  approvals:\n  - delete: X/y # old\n  exclude: [a]\n",
    `spec:\n  approvals:\n  - delete: X/y # old\n  ${LINE}\n  exclude: [a]\n`,
  ],
  ["spec:\n  approvals: [{ delete: X/y }]\n", `spec:\n  approvals: [{ delete: X/y }, ${JSON_LINE}]\n`],
  ['{"spec": {"exclude": ["a"]}}', `{"spec": {"exclude": ["a"], "approvals": [${JSON_LINE}]}}`],
  ["\ufeffspec:\n  exclude: [a]\n", `\ufeffspec:\n  exclude: [a]\n  approvals:\n    ${LINE}\n`],
])("adding to %j", (before, after) => {
  expect(withApprovals(before, [NEW])).toBe(after);
});

test.each([
  [
    "spec:\n  approvals:\n    # keep\n    - delete: A/a\n      target: x\n    - { delete: B/b } # stays\n",
    [0],
    "spec:\n  approvals:\n    # keep\n    - { delete: B/b } # stays\n",
  ],
  ["spec:\n  approvals:\n    - { delete: B/b } # goes\n  exclude: [a]\n", [0], "spec:\n  approvals:\n  exclude: [a]\n"],
  ["spec:\n  approvals: [{ delete: A/a }, { delete: B/b }]\n", [0], "spec:\n  approvals: [{ delete: B/b }]\n"],
])("removing from %j", (before, indexes, after) => {
  expect(withoutApprovals(before, indexes)).toBe(after);
});

test("a list that is an alias is refused", () => {
  expect(() => withApprovals("x: &a [{ delete: A/a }]\nspec:\n  approvals: *a\n", [NEW])).toThrow("by hand");
});
