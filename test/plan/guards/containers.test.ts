// The guards on deleting a Namespace or a CRD.

import { describe } from "vitest";
import { ApiError } from "../../../src/lib/errors.ts";
import { contentsFirst, desiredContents, protectedContents } from "../../../src/plan/guards/containers.ts";
import { crd } from "../../support/objects.ts";
import { guardTable, objectOf, remove, stop, unit } from "../../support/planning.ts";

const NAMESPACE = "Namespace/shop";
const [INSIDE, OUTSIDE, VOLUME] = ["Map/shop/a", "Map/other/a", "Volume/shop/data"];
const CRD = "CustomResourceDefinition.apiextensions.k8s.io/widgets.example.com";
const removeCrd = remove(CRD, { live: crd("example.com", "Widget") });
const SYSTEM = "Namespace/fleetwright-system";

describe("desired-contents", () => {
  guardTable(desiredContents, [
    [
      "a Namespace with a desired object is held",
      [remove(NAMESPACE)],
      { units: [unit([INSIDE])] },
      { [NAMESPACE]: /^hold: It holds Map\/shop\/a, which git still wants/ },
    ],
    [
      "objects in other namespaces do not matter",
      [remove(NAMESPACE)],
      { units: [unit([OUTSIDE])] },
      { [NAMESPACE]: "delete" },
    ],
    [
      "a CRD with a desired object is held",
      [removeCrd],
      { units: [unit(["Widget.example.com/a"])] },
      { [CRD]: /^hold: It holds Widget/ },
    ],
    [
      "a kind of the same name in another group does not matter",
      [removeCrd],
      { units: [unit(["Widget.example.org/a"])] },
      { [CRD]: "delete" },
    ],
    ["the inventory's Namespace is always held", [remove(SYSTEM)], {}, { [SYSTEM]: /^hold: It holds the inventory/ }],
  ]);
});

describe("contents-first", () => {
  guardTable(contentsFirst, [
    [
      "a Namespace waits for a deletion in it",
      [remove(NAMESPACE), remove(INSIDE)],
      {},
      { [NAMESPACE]: /^wait: It holds Map\/shop\/a, which has to go first/, [INSIDE]: "delete" },
    ],
    [
      "a Namespace is held if anything in it is",
      [remove(NAMESPACE), remove(INSIDE), stop("hold", VOLUME)],
      {},
      { [NAMESPACE]: /^hold: It holds Volume\/shop\/data, which stays/, [INSIDE]: "delete", [VOLUME]: "hold: given" },
    ],
    [
      "a Namespace with nothing of ours goes",
      [remove(NAMESPACE), remove(OUTSIDE)],
      {},
      { [NAMESPACE]: "delete", [OUTSIDE]: "delete" },
    ],
  ]);
});

describe("protected-contents", () => {
  const markedToKeep = objectOf(INSIDE, {}, { annotations: { "fleetwright.dev/prune": "false" } });
  guardTable(protectedContents, [
    [
      "plain objects go with their Namespace",
      [remove(NAMESPACE)],
      { contents: [objectOf(INSIDE)] },
      { [NAMESPACE]: "delete" },
    ],
    [
      "someone else's protected object holds it",
      [remove(NAMESPACE)],
      { contents: [objectOf(VOLUME)] },
      { [NAMESPACE]: /^hold: It holds the protected Volume/ },
    ],
    [
      "an object that is marked to keep holds it",
      [remove(NAMESPACE)],
      { contents: [markedToKeep] },
      { [NAMESPACE]: /^hold: It holds the protected Map/ },
    ],
    [
      "approving that object releases it",
      [remove(NAMESPACE)],
      { contents: [objectOf(VOLUME)], approvals: [{ delete: VOLUME }] },
      { [NAMESPACE]: "delete" },
    ],
    [
      "contents that cannot be read keep it",
      [remove(NAMESPACE)],
      { contents: new ApiError(403, "forbidden") },
      { [NAMESPACE]: /^fail: .* unknown: forbidden/ },
    ],
    ["other deletions are not looked into", [remove(INSIDE)], { contents: [objectOf(VOLUME)] }, { [INSIDE]: "delete" }],
  ]);
});
