// Which refusals of Cluster API's webhooks only time lifts, and who may lift a pause.

import { expect, test } from "vitest";
import { steps } from "../../src/providers/cluster-api/steps.ts";
import { TOPOLOGY } from "../support/capi.ts";
import { fleetwright } from "../support/cli.ts";
import { plainCluster } from "../support/dev-clusters.ts";
import { edited } from "../support/editing.ts";
import { createRepo, writeFiles } from "../support/repo.ts";

const NOW = new Date("2030-01-01T00:10:00Z");
const [SHOP, CLASS] = ["Cluster.cluster.x-k8s.io/retail/shop", "ClusterClass.cluster.x-k8s.io/retail/standard"];
const NO_CLASS = "spec.topology.class: Internal error: ClusterClass retail/standard not found";
const NO_VARIABLE = 'spec.topology.variables[rack]: Invalid value: "a": variable is not defined';

const classWritten = (time, observedGeneration = 2) => ({
  kind: "ClusterClass",
  metadata: {
    name: "standard",
    generation: 2,
    managedFields: [{ manager: "fleetwright", time: `2030-01-01T${time}Z` }],
  },
  status: { observedGeneration },
});

test.each([
  ["its class is about to be created", NO_CLASS, undefined, true, "wait"],
  ["its class has just been written", NO_CLASS, classWritten("00:09:58"), false, "wait"],
  ["its class has not been reconciled", NO_VARIABLE, classWritten("00:00:00", 1), false, "wait"],
  ["its class has long lacked the variable", NO_VARIABLE, classWritten("00:00:00"), false, "fail"],
  ["nobody creates its class", NO_CLASS, undefined, false, "fail"],
  ["the cause is another", "spec.topology.version: invalid", classWritten("00:09:58"), true, "fail"],
])("a refused cluster, when %s", (...row) => {
  const [, reason, object, isPlanned, action] = row;
  const context = {
    unit: { members: [{ id: SHOP, object: TOPOLOGY["cluster.yaml"] }] },
    members: () => [SHOP],
    live: { get: (id) => (id === CLASS && object ? { state: "present", object } : { state: "absent" }) },
    hasStep: (id) => isPlanned && id === CLASS,
    now: NOW,
  };
  expect(steps([{ action: "fail", id: SHOP, reason }], context)).toMatchObject([{ action }]);
});

test("plan lets a commit lift the pause that a commit has set", async () => {
  const files = plainCluster("retail");
  const { work } = createRepo(edited(files, { "cluster/paused": true }));
  writeFiles(work, files);
  const { code, stdout } = await fleetwright(["plan", work, "--base", "HEAD"]);
  expect(stdout).toContain("the pause of Cluster shop ends (may replace)");
  expect(code).toBe(0);
});
