// Holds the counts of `plan` to what real Cluster API was seen to do. It needs no controllers.

import { describe, expect, test } from "vitest";
import { withMembers } from "../../src/desired/units.ts";
import { changesBetween } from "../../src/plan/changes.ts";
import { check, errors, loader } from "../support/check.ts";
import { OBSERVED_HISTORIES } from "../support/observed-edits.ts";

async function plannedGroups({ before, after }) {
  const unitsOf = async (files) => withMembers((await check(files)).targets.get("default").units());
  const changes = changesBetween(loader, "default", await unitsOf(before), await unitsOf(after));
  return changes.flatMap(({ groups }) => groups);
}

function machinesOf(groups, isReplaced) {
  const sum = (field, some = groups) => some.reduce((total, group) => total + group[field], 0);
  const replaced = sum("replaced", groups.filter(isReplaced));
  return { made: sum("added") + replaced, removed: sum("removed") + replaced };
}

function isCertain({ reasons }) {
  return reasons.some((reason) => !reason.includes("(may replace)") && !reason.includes(" goes from "));
}

describe.each(OBSERVED_HISTORIES)("$name", ({ steps }) => {
  test.each(steps.map((step) => [step.title, step]))("plan is right when %s", async (_, step) => {
    expect(await errors(step.after, step.before)).toEqual([]);
    const groups = await plannedGroups(step);
    const most = machinesOf(groups, () => true);
    const least = machinesOf(groups, isCertain);
    for (const figure of ["made", "removed"]) {
      expect(most[figure], `plan counts too few machines as ${figure}`).toBeGreaterThanOrEqual(step.machines[figure]);
      expect(least[figure], `plan counts too many as ${figure}, without "may"`).toBeLessThanOrEqual(
        step.machines[figure],
      );
    }
  });
});
