// While the newest commit has errors, only drift is corrected.

import { isApply, type Step } from "../../model/step.ts";
import type { Guard } from "../guard.ts";

export const brokenCommit: Guard = {
  name: "broken-commit",
  scope: "unit",
  apply(steps, { isHealingOnly }) {
    if (!isHealingOnly) return steps;
    return steps.map((step): Step => {
      if (!isApply(step) || step.cause === "drift") return step;
      return { action: "wait", id: step.id, reason: "It waits for a commit without errors." };
    });
  },
};
