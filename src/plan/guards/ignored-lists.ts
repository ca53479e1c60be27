// Holds an update if a list without keys has changed its shape, and it is unclear which item had which ignored value.

import { someOf } from "../../lib/text.ts";
import { SYNC_RULES } from "../../model/sync-rules.ts";
import type { Guard } from "../guard.ts";
import { isDue } from "../steps.ts";
import { holdUnlessWaived } from "../waivers.ts";

export const ignoredLists: Guard = {
  name: "ignored-lists",
  scope: "unit",
  apply(steps, input, _lookups, { diffs }) {
    return steps.map((step) => {
      if (step.action !== "update" || !step.unclearLists?.length || !isDue(input, step)) return step;
      const hold = holdUnlessWaived(input, step.id, {
        rule: SYNC_RULES.ignoredList,
        unit: input.unitOf(step.id).unit,
        change: diffs.get(step.id)?.digests?.desired ?? "",
        reason: `The items of ${someOf(step.unclearLists)} have no key and have changed, so it is unclear where their ignored values belong. ${SYNC_RULES.ignoredList.fix}`,
      });
      return hold ?? step;
    });
  },
};
