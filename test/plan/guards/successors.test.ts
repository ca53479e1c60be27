// What a commit removes stays until what it adds exists.

import { describe } from "vitest";
import { successors } from "../../../src/plan/guards/successors.ts";
import { create, entry, guardTable, objectOf, remove, stop, unit, update } from "../../support/planning.ts";

const [MAP, NEW] = ["Map/ns/notes", "Map/ns/new"];

describe("successors", () => {
  const renamed = { units: [unit([NEW])], entries: [entry(MAP, { file: `${NEW}.yaml` })] };
  const unrelated = { units: [unit([NEW])], entries: [entry(MAP)], baseline: unit([MAP]) };
  guardTable(successors, [
    [
      "an object waits for the new one in its file",
      [create(NEW), remove(MAP)],
      renamed,
      { [NEW]: "create", [MAP]: /^wait: It is deleted once Map\/ns\/new/ },
    ],
    [
      "it goes once the new one exists",
      [update(NEW), remove(MAP)],
      { ...renamed, live: { [NEW]: objectOf(NEW) } },
      { [NEW]: "update", [MAP]: "delete" },
    ],
    [
      "it waits for a new one of its name that was refused",
      [stop("fail", "Mapp/ns/notes"), remove(MAP)],
      { units: [unit(["Mapp/ns/notes"])], entries: [entry(MAP)] },
      { "Mapp/ns/notes": "fail: given", [MAP]: /^wait: / },
    ],
    [
      "it waits for anything that its commit added, which may be its successor",
      [stop("fail", NEW), remove(MAP)],
      unrelated,
      { [NEW]: "fail: given", [MAP]: /^wait: .*which may replace it/ },
    ],
    [
      "an object that git had all along delays nothing",
      [stop("fail", NEW), remove(MAP)],
      { ...unrelated, baseline: unit([NEW]) },
      { [NEW]: "fail: given", [MAP]: "delete" },
    ],
    [
      "an object that was deleted by hand delays nothing",
      [create(NEW), remove(MAP)],
      { ...unrelated, entries: [entry(MAP), entry(NEW)], live: { [NEW]: "absent" } },
      { [NEW]: "create", [MAP]: "delete" },
    ],
    [
      "an approval ends the wait for a possible successor",
      [stop("fail", NEW), remove(MAP)],
      { ...unrelated, approvals: [{ delete: MAP }] },
      { [NEW]: "fail: given", [MAP]: "delete" },
    ],
    [
      "the two never wait for each other",
      [stop("wait", NEW), remove(MAP)],
      { ...renamed, awaitingPredecessor: [NEW] },
      { [NEW]: "wait: given", [MAP]: "delete" },
    ],
  ]);
});
