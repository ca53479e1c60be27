// Shows that the campaign fails when any one guard is taken out.

import { describe, expect, test } from "vitest";
import { GUARDS } from "../../src/plan/guards/index.ts";
import { embeddedStores } from "./campaign.ts";
import { runHistory } from "./run.ts";
import { TEETH } from "./teeth.ts";

/** The campaign's fleets have no entry points. The tests named `following` fail without these. */
const FOR_ENTRY_POINTS = ["entry-point-order", "suspended-entry-point"];

test("every guard has a history, and nothing else has", () => {
  expect([...Object.keys(TEETH), ...FOR_ENTRY_POINTS].sort()).toEqual(GUARDS.map(({ name }) => name).sort());
});

describe.each(Object.entries(TEETH))("the history for the guard %s", (name, { breaks, ...history }) => {
  const breachWith = async (guards) => (await runHistory(history, { stores: embeddedStores(), guards })).breach;

  test(`breaks the rule ${breaks} without that guard`, async () => {
    expect(await breachWith(GUARDS.filter((guard) => guard.name !== name))).toMatchObject({ rule: breaks });
  });

  test("breaks no rule with it", async () => {
    expect(await breachWith(GUARDS)).toBeUndefined();
  });
});
