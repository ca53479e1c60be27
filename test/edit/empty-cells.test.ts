// Upgrading one of a set's `rows` that has the version's variable, and leaves it empty.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fleetwright } from "../support/cli.ts";
import { createRepo } from "../support/repo.ts";
import { storeTemplate } from "../support/sets.ts";

const setWith = (row) => `apiVersion: fleetwright.dev/v1
kind: ClusterSet
metadata: { name: stores }
spec:
  template: template.yaml
  variables: { VERSION: v1.33.1 }
  rows:
    - ${row}
    - CLUSTER_NAME: b
`;

test.each([
  ['{ CLUSTER_NAME: a, VERSION: "" }', '{ CLUSTER_NAME: a, VERSION: "v1.34.2" }'],
  ["{ VERSION: null, CLUSTER_NAME: a }", '{ VERSION: "v1.34.2", CLUSTER_NAME: a }'],
  ["CLUSTER_NAME: a\n      VERSION: # later", 'CLUSTER_NAME: a\n      VERSION: "v1.34.2" # later'],
])("the row %j gets the version in the field that it has", async (before, after) => {
  const { work } = createRepo({ "set.yaml": setWith(before), "template.yaml": storeTemplate() });

  const { stderr } = await fleetwright(["upgrade", "--to", "v1.34.2", "a", "--dir", work]);

  expect(stderr).toBe("");
  expect(readFileSync(join(work, "set.yaml"), "utf8")).toBe(setWith(after));
});
