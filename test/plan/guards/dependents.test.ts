// The guards that keep an object while something depends on it.

import { describe } from "vitest";
import { clustersFirst, rootsFirst, stillNeeded } from "../../../src/plan/guards/dependents.ts";
import { entry, guardTable, objectOf, remove, stop, unit, update } from "../../support/planning.ts";

const [CLUSTER, POOL, TEMPLATE] = ["Cluster/ns/shop", "Pool/ns/web", "Template/ns/web"];
const [SECRET, MAP] = ["Secret/ns/login", "Map/ns/notes"];
const shop = [entry(CLUSTER), entry(POOL, { unit: CLUSTER })];

describe("roots-first", () => {
  guardTable(rootsFirst, [
    [
      "a member waits for its root",
      [remove(CLUSTER), remove(POOL)],
      { entries: shop },
      { [CLUSTER]: "delete", [POOL]: /^wait: It goes with Cluster/ },
    ],
    [
      "a member waits while its root terminates",
      [stop("wait", CLUSTER), remove(POOL)],
      { entries: shop },
      { [CLUSTER]: "wait: given", [POOL]: /^wait: / },
    ],
    [
      "a member stays with a root that is held",
      [stop("hold", CLUSTER), stop("hold", POOL)],
      { entries: shop },
      { [CLUSTER]: "hold: given", [POOL]: /^hold: It goes with .*, which stays/ },
    ],
    ["a member goes once its root is gone", [remove(POOL)], { entries: shop }, { [POOL]: "delete" }],
    [
      "a member may leave a unit that stays",
      [update(CLUSTER), remove(POOL)],
      { entries: shop, units: [unit([CLUSTER])] },
      { [CLUSTER]: "update", [POOL]: "delete" },
    ],
  ]);
});

describe("still-needed", () => {
  const needsTemplate = { needs: [TEMPLATE] };
  const live = { [POOL]: objectOf(POOL, needsTemplate) };
  guardTable(stillNeeded, [
    ["what nothing needs goes", [remove(TEMPLATE)], { live: { [POOL]: objectOf(POOL) } }, { [TEMPLATE]: "delete" }],
    [
      "what a desired object needs is held",
      [remove(TEMPLATE)],
      { units: [unit([[POOL, needsTemplate]])] },
      { [TEMPLATE]: /^hold: It is needed by Pool/ },
    ],
    [
      "what a controller's object needs waits for it",
      [remove(TEMPLATE)],
      { live },
      { [TEMPLATE]: /^wait: It is needed by Pool/ },
    ],
    [
      "the wait for someone else's object says what to do if that stays",
      [remove(TEMPLATE)],
      { live },
      { [TEMPLATE]: /If it does not go by itself, delete it or put this one back in git/ },
    ],
    [
      "it waits for a user that is being deleted",
      [remove(TEMPLATE), remove(POOL)],
      { live },
      { [TEMPLATE]: /^wait: /, [POOL]: "delete" },
    ],
    [
      "it is held with a user that is held",
      [remove(TEMPLATE), stop("hold", POOL)],
      { live },
      { [TEMPLATE]: /^hold: /, [POOL]: "hold: given" },
    ],
    [
      "nothing goes while possible users cannot be read",
      [remove(MAP)],
      { unlistable: "Pool" },
      { [MAP]: /^wait: A Pool may still need it/ },
    ],
  ]);
});

describe("clusters-first", () => {
  const facts = { entries: shop };
  guardTable(clustersFirst, [
    [
      "a plain object waits for a cluster beside it",
      [remove(CLUSTER), remove(MAP)],
      facts,
      { [CLUSTER]: "delete", [MAP]: /^wait: It may be needed by Cluster/ },
    ],
    [
      "an object in another namespace goes",
      [remove(CLUSTER), remove("Secret/other/a")],
      facts,
      { [CLUSTER]: "delete", "Secret/other/a": "delete" },
    ],
    [
      "beside a held cluster only Secrets stay",
      [stop("hold", CLUSTER), remove(MAP), remove(SECRET)],
      facts,
      { [CLUSTER]: "hold: given", [MAP]: "delete", [SECRET]: /^hold: It may be needed by Cluster/ },
    ],
    [
      "a Secret also waits for the cluster's last members",
      [remove(POOL), remove(SECRET)],
      facts,
      { [POOL]: "delete", [SECRET]: /^wait: It may be needed by Pool/ },
    ],
    [
      "two clusters do not wait for each other",
      [remove(CLUSTER), remove("Cluster/ns/b")],
      facts,
      { [CLUSTER]: "delete", "Cluster/ns/b": "delete" },
    ],
  ]);
});
