// Helps to write a rule on a ClusterServiceVersion.

import { type Problem, type RuleInfo, rulesOf } from "../../../model/finding.ts";
import type { ObjectContext, Rule } from "../../../model/provider.ts";
import { CSV } from "../kinds.ts";
import { type Operator, operatorOf } from "../operators.ts";

export const info = rulesOf("olm");

export function onOperator(
  about: RuleInfo,
  check: (operator: Operator, context: ObjectContext) => Iterable<Problem>,
): Rule {
  return { ...about, kinds: [CSV], object: (manifest, context) => check(operatorOf(manifest), context) };
}
