// A controller stays until the resources whose finalizers it clears are gone.

import { describe } from "vitest";
import { controllersLast } from "../../../src/plan/guards/controllers.ts";
import { entry, guardTable, objectOf, remove, stop, unit } from "../../support/planning.ts";

const [BACKUP, OPERATOR, ROLE] = ["Backup/ns/daily", "App/ns/operator", "Role/ns/operator"];
const backup = (finalizer) => ({ ...objectOf(BACKUP, {}, { finalizers: [finalizer] }), apiVersion: "example.com/v1" });
const leaving = (facts) => ({
  entries: [entry(BACKUP), entry(OPERATOR)],
  live: { [BACKUP]: backup("example.com/clean-up") },
  ...facts,
});
const droppedEarlier = entry(BACKUP, { revision: "older" });
const WAITS = /^wait: It may be part of the controller of Backup\/ns\/daily, which has to go first/;

describe("controllers-last", () => {
  guardTable(controllersLast, [
    [
      "a workload waits for a resource that left git with it",
      [remove(BACKUP), remove(OPERATOR)],
      leaving(),
      { [BACKUP]: "delete", [OPERATOR]: WAITS },
    ],
    [
      "it waits while the resource terminates",
      [stop("wait", BACKUP), remove(OPERATOR)],
      leaving(),
      { [BACKUP]: "wait: given", [OPERATOR]: WAITS },
    ],
    [
      "it stays with a resource that is held",
      [stop("hold", BACKUP), remove(OPERATOR)],
      leaving(),
      { [BACKUP]: "hold: given", [OPERATOR]: /^hold: .*which stays/ },
    ],
    [
      "a finalizer of Kubernetes needs no controller",
      [remove(BACKUP), remove(OPERATOR)],
      leaving({ live: { [BACKUP]: backup("kubernetes.io/pvc-protection") } }),
      { [BACKUP]: "delete", [OPERATOR]: "delete" },
    ],
    [
      "a resource that left git earlier keeps no unrelated workload",
      [stop("wait", BACKUP), remove(OPERATOR)],
      leaving({ entries: [droppedEarlier, entry(OPERATOR)] }),
      { [BACKUP]: "wait: given", [OPERATOR]: "delete" },
    ],
    [
      "it keeps one that it was in git with, even if only one of the two got the last commit",
      [stop("wait", BACKUP), remove(OPERATOR)],
      leaving({ entries: [droppedEarlier, entry(OPERATOR)], baseline: unit([BACKUP, OPERATOR]) }),
      { [BACKUP]: "wait: given", [OPERATOR]: WAITS },
    ],
    [
      "it keeps one that left with a role for its kind",
      [stop("wait", BACKUP), remove(OPERATOR), remove(ROLE)],
      {
        entries: [droppedEarlier, entry(OPERATOR), entry(ROLE)],
        live: { ...leaving().live, [ROLE]: objectOf(ROLE, { grants: "Backup" }) },
      },
      { [BACKUP]: "wait: given", [OPERATOR]: WAITS, [ROLE]: WAITS },
    ],
  ]);
});
