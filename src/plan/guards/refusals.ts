// A write that did not go through earlier in this pass is reported, and is not sent again.

import { isWrite } from "../../model/step.ts";
import type { Guard } from "../guard.ts";
import { stepsById } from "../steps.ts";

/** This runs early, so that the rest of the unit waits, and so that the unit's provider sees the failure. */
export const refusedApplies: Guard = {
  name: "refused-applies",
  scope: "unit",
  apply(steps, { refusals, desired }) {
    const failures = stepsById(refusals.filter(({ action, id }) => action === "fail" && desired.has(id)));
    return steps.map((step) => failures.get(step.id) ?? step);
  },
};

/** This covers the rest: deletions, and writes that were skipped because another member of their unit was refused. */
export const refusedWrites: Guard = {
  name: "refused-writes",
  scope: "unit",
  apply(steps, { refusals }) {
    const refused = stepsById(refusals);
    return steps.map((step) => (isWrite(step) ? (refused.get(step.id) ?? step) : step));
  },
};
