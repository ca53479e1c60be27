// Collects every rule, for `explain`, for the reference, and for checking the rule ids in `fleetwright.yaml`.

import { SETTINGS_RULES } from "../../desired/settings-rules.ts";
import { APPROVAL_IN_ADVANCE } from "../../desired/waivers.ts";
import { FOLLOWING } from "../../manifest/follow-rules.ts";
import { READING } from "../../manifest/rules.ts";
import type { RuleInfo } from "../../model/finding.ts";
import { SYNC_RULES } from "../../model/sync-rules.ts";
import { PREFLIGHT } from "../../preflight/rules.ts";
import { PROVIDERS } from "../../providers/index.ts";
import { createFollowers, createRenderers } from "../../renderers/index.ts";
import { SHAPE } from "../../validate/rules.ts";

export function allRules(): RuleInfo[] {
  const programs = { kustomize: () => undefined, helm: () => undefined };
  return [
    ...Object.values(READING),
    ...Object.values(FOLLOWING),
    ...[...createRenderers(programs), ...createFollowers(programs)].flatMap(({ rules }) => rules),
    APPROVAL_IN_ADVANCE,
    ...Object.values(SETTINGS_RULES),
    ...Object.values(SYNC_RULES),
    ...Object.values(SHAPE),
    ...Object.values(PREFLIGHT),
    ...PROVIDERS.flatMap(({ rules }) => rules),
  ];
}
