// Leaves an object alone for a while if something else keeps changing it. A change from git still goes through.

import { isDriftCorrection } from "../../model/step.ts";
import type { Guard } from "../guard.ts";

export const driftBackoff: Guard = {
  name: "drift-backoff",
  scope: "unit",
  apply: (steps, { backoffs }) =>
    steps.map((step) => (isDriftCorrection(step) ? (backoffs.get(step.id) ?? step) : step)),
};
