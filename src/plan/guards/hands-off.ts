// Leaves an object alone whose live copy has been marked to be ignored, as people do under Flux during a repair.

import { handsOffMark } from "../../model/marks.ts";
import type { Step } from "../../model/step.ts";
import type { Guard } from "../guard.ts";
import { dueWrites } from "../steps.ts";

export const handsOff: Guard = {
  name: "hands-off",
  scope: "unit",
  apply(steps, input) {
    const due = new Set<Step>(dueWrites(input, steps));
    return steps.map((step): Step => {
      if (step.action !== "update" || !due.has(step)) return step;
      const mark = handsOffMark(step.live);
      if (!mark) return step;
      const reason = `The live object is marked ${mark}, so it is not written. Remove that mark to have git applied.`;
      return { action: "block", id: step.id, reason, isDrift: step.cause === "drift" };
    });
  },
};
