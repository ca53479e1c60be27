// Says why Cluster API's webhooks cannot use a label selector.

import { checkLabelKey, checkLabelValue } from "../../lib/kube/names.ts";
import { checkRequirement, type LabelSelector, requirementsOf } from "../../lib/kube/selector.ts";
import { quote } from "../../lib/text.ts";

export function selectorFault(selector: LabelSelector): string | undefined {
  for (const requirement of requirementsOf(selector)) {
    const keyFault = checkLabelKey(requirement.key);
    if (keyFault) return `label key ${quote(requirement.key)} ${keyFault}`;
    const value = requirement.values?.find(checkLabelValue);
    if (value !== undefined) return `label value ${quote(value)} ${checkLabelValue(value)}`;
    const fault = checkRequirement(requirement);
    if (fault) return fault;
  }
  return undefined;
}
