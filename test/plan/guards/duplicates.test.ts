// No MAC, address or endpoint comes to exist twice.

import { describe, expect, test } from "vitest";
import { duplicates } from "../../../src/plan/guards/duplicates.ts";
import { create, entry, guardTable, objectOf, remove, runGuard, stop, unit, update } from "../../support/planning.ts";

const [OLD, NEW] = ["Server/ns/old", "Server/ns/new"];
const [FIRST, SECOND] = ["MAC 02:00:00:00:00:01", "MAC 02:00:00:00:00:02"].map((mac) => ({ identities: [mac] }));
const newcomer = { ...create(NEW), object: objectOf(NEW, FIRST) };
const renamed = (facts) => ({
  units: [unit([[NEW, FIRST]])],
  entries: [entry(OLD)],
  live: { [OLD]: objectOf(OLD, FIRST) },
  ...facts,
});
const elsewhere = (state) => ({ units: [unit([[NEW, FIRST]])], reported: [{ target: "lis", id: OLD, state }] });
const SAME = "It has the MAC 02:00:00:00:00:01 of Server/ns/old";
const because = (action, text) => new RegExp(`^${action}: ${SAME}.*${text}`);

function staged(stages) {
  return { fleet: { targets: Object.entries(stages).map(([name, stage]) => ({ name, stage })) } };
}

describe("duplicates", () => {
  guardTable(duplicates, [
    [
      "a server with a MAC of its own is created",
      [newcomer],
      renamed({ live: { [OLD]: objectOf(OLD, SECOND) } }),
      { [NEW]: "create" },
    ],
    [
      "a new name is held while the old one is",
      [newcomer, stop("hold", OLD)],
      renamed(),
      { [NEW]: because("hold", "same server. That object stays"), [OLD]: "hold: given" },
    ],
    [
      "it waits while the old one is deleted",
      [newcomer, remove(OLD)],
      renamed(),
      { [NEW]: because("wait", "given it up"), [OLD]: "delete" },
    ],
    [
      "an object that is not ours counts",
      [newcomer],
      renamed({ entries: [] }),
      { [NEW]: because("hold", "Git does not manage that value") },
    ],
    [
      "an edit that takes over a MAC counts",
      [update(NEW, { from: SECOND, to: FIRST }), stop("hold", OLD)],
      renamed(),
      { [NEW]: because("hold", "stays"), [OLD]: "hold: given" },
    ],
    [
      "an edit that keeps its MAC goes, though a double exists",
      [update(NEW, { from: FIRST, to: FIRST })],
      renamed({ entries: [] }),
      { [NEW]: "update" },
    ],
    [
      "two servers that swap their MACs are told how",
      [update(NEW, { from: SECOND, to: FIRST }), update(OLD, { from: FIRST, to: SECOND })],
      {
        units: [unit([[NEW, FIRST]]), unit([[OLD, SECOND]])],
        live: { [NEW]: objectOf(NEW, SECOND), [OLD]: objectOf(OLD, FIRST) },
      },
      { [NEW]: /^hold: .*Move one of them to a free value first/, [OLD]: /^hold: .*Move one of them/ },
    ],
    [
      "nothing is created if the others cannot be listed",
      [newcomer],
      renamed({ unlistable: "Server" }),
      { [NEW]: /^fail: .*another object may have its MAC/ },
    ],
    [
      "another target that holds the old one holds the new one",
      [newcomer],
      elsewhere("held"),
      { [NEW]: because("hold", "on target lis") },
    ],
    [
      "another target that is deleting it delays it",
      [newcomer],
      elsewhere("leaving"),
      { [NEW]: because("wait", "on target lis") },
    ],
    [
      "a target in a later stage cannot give it up first, so it is held",
      [newcomer],
      { ...elsewhere("leaving"), ...staged({ ams: 1, lis: 2 }) },
      { [NEW]: because("hold", "in a later stage") },
    ],
    [
      "a target in an earlier stage only delays it",
      [newcomer],
      { ...elsewhere("leaving"), ...staged({ ams: 2, lis: 1 }) },
      { [NEW]: because("wait", "on target lis") },
    ],
    [
      "a target that has not reported yet delays it",
      [newcomer],
      elsewhere("unreported"),
      { [NEW]: /^wait: It waits for the first report of target lis/ },
    ],
    [
      "a server that has vanished may still run",
      [newcomer],
      elsewhere("vanished"),
      { [NEW]: because("hold", "may still run") },
    ],
  ]);

  test("the newcomer shows the line that lets the old one go, and the old one does not wait for it", async () => {
    const { steps, notes } = await runGuard(
      duplicates,
      [newcomer, stop("hold", OLD, { approval: "- { delete }" })],
      renamed(),
    );
    expect(steps[0]).toMatchObject({ id: NEW, approval: "- { delete }" });
    expect([...notes.awaitingPredecessor]).toEqual([NEW]);
  });
});
