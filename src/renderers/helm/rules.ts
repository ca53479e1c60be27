// The rules that a declared chart can break.

import type { RuleInfo } from "../../model/finding.ts";

export const CHART = {
  unrenderable: {
    id: "config/chart",
    severity: "error",
    reason: "Until a chart is rendered, its objects are unknown. It may use only the repository's files.",
    fix: "Correct the chart or its values.",
    mandatory: true,
    hidesObjects: true,
  },
  values: {
    id: "config/chart-values",
    severity: "error",
    reason: "Helm refuses values that break the chart's values.schema.json.",
    fix: "Correct the value.",
    mandatory: true,
    hidesObjects: true,
  },
  unchecked: {
    id: "config/chart-schema",
    severity: "warning",
    reason:
      "A values schema that is broken, or that refers to another file or host, cannot be checked in full offline.",
    fix: "Make values.schema.json complete in itself, or skip the chart's schema.",
  },
  generated: {
    id: "config/chart-generated",
    severity: "warning",
    reason: "A value that differs at each rendering would be drift for ever. It is set once, and never updated.",
    fix: "To choose or to rotate it, set it in the chart's values, or name an existing Secret there.",
  },
} satisfies Record<string, RuleInfo>;
