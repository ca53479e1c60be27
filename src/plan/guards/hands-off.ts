// Blocks the update of a live object that is marked to be ignored. Users of Flux set that mark during a repair.

import { handsOffMark } from "../../model/marks.ts";
import type { Step } from "../../model/step.ts";
import type { Guard } from "../guard.ts";
import { isDue } from "../steps.ts";

export const handsOff: Guard = {
  name: "hands-off",
  scope: "unit",
  apply(steps, input) {
    return steps.map((step): Step => {
      if (step.action !== "update" || !isDue(input, step)) return step;
      const mark = handsOffMark(step.live);
      if (!mark) return step;
      const reason = `The live object is marked ${mark}, so it is not written. Remove that mark to have git applied.`;
      return { action: "block", id: step.id, reason, isDrift: step.cause === "drift" };
    });
  },
};
