import { APPROVAL_IN_WAIT } from "../../desired/waivers.ts";
import { READING } from "../../manifest/rules.ts";
import { UNASKED_REPLACEMENT } from "../../model/approvals.ts";
import type { RuleInfo } from "../../model/finding.ts";
import type { Provider } from "../../model/provider.ts";
import { PREFLIGHT } from "../../preflight/rules.ts";
import { SHAPE } from "../../validate/rules.ts";

export function allRules(providers: readonly Provider[]): RuleInfo[] {
  return [
    ...Object.values(READING),
    APPROVAL_IN_WAIT,
    UNASKED_REPLACEMENT,
    ...Object.values(SHAPE),
    ...Object.values(PREFLIGHT),
    ...providers.flatMap(({ rules }) => rules),
  ];
}
