// A live object that is marked to be left alone.

import { describe } from "vitest";
import { handsOff } from "../../../src/plan/guards/hands-off.ts";
import { guardTable, objectOf, update } from "../../support/planning.ts";

const MAP = "Map/ns/a";
const marked = (metadata, cause) => [update(MAP, { live: objectOf(MAP, {}, metadata), cause })];
const RECONCILE = { "kustomize.toolkit.fluxcd.io/reconcile": "disabled" };
const BLOCKED = { [MAP]: /^block: The live object is marked kustomize.* Remove that mark/ };

describe("hands-off", () => {
  guardTable(handsOff, [
    ["an object without a mark is written", marked({}), {}, { [MAP]: "update" }],
    ["an annotation stops the write", marked({ annotations: RECONCILE }), {}, BLOCKED],
    [
      "a label stops the write, in any letter case",
      marked({ labels: { "kustomize.toolkit.fluxcd.io/ssa": "IGNORE" } }),
      {},
      BLOCKED,
    ],
    [
      "another value does not stop the write",
      marked({ annotations: { "kustomize.toolkit.fluxcd.io/reconcile": "enabled" } }),
      {},
      { [MAP]: "update" },
    ],
    [
      "drift that is only reported stays in the report",
      marked({ annotations: RECONCILE }, "drift"),
      { target: { drift: "report" } },
      { [MAP]: "update" },
    ],
  ]);
});
