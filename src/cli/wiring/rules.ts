// Collects every rule, for `explain`, for the reference, and for checking the rule ids in `fleetwright.yaml`.

import { CLUSTER_VARIABLE } from "../../desired/cluster-variables.ts";
import { SETTINGS_RULES } from "../../desired/settings-rules.ts";
import { UNUSED_APPROVAL } from "../../desired/unused-approvals.ts";
import { APPROVAL_IN_ADVANCE } from "../../desired/waivers.ts";
import { FOLLOWING } from "../../manifest/follow-rules.ts";
import { READING } from "../../manifest/rules.ts";
import type { RuleInfo } from "../../model/finding.ts";
import { SYNC_RULES } from "../../model/sync-rules.ts";
import { PREFLIGHT } from "../../preflight/rules.ts";
import { PROVIDERS } from "../../providers/index.ts";
import { createExpanders, createFollowers, createRenderers } from "../../renderers/index.ts";
import { SHAPE } from "../../validate/rules.ts";

export function allRules(): RuleInfo[] {
  const programs = { kustomize: () => undefined, helm: () => undefined };
  return [
    ...Object.values(READING),
    ...Object.values(FOLLOWING),
    ...[...createRenderers(programs), ...createFollowers(programs), ...createExpanders(programs)].flatMap(
      ({ rules }) => rules,
    ),
    CLUSTER_VARIABLE,
    APPROVAL_IN_ADVANCE,
    UNUSED_APPROVAL,
    ...Object.values(SETTINGS_RULES),
    ...Object.values(SYNC_RULES),
    ...Object.values(SHAPE),
    ...Object.values(PREFLIGHT),
    ...PROVIDERS.flatMap(({ rules }) => rules),
  ];
}
