// The rule that a kustomization breaks when it cannot be built.

import type { RuleInfo } from "../../model/finding.ts";

export const KUSTOMIZATION: RuleInfo = {
  id: "config/kustomization",
  severity: "error",
  reason: "Without its build, what a folder holds is unknown. A build uses only the repository's files, and no plugin.",
  fix: "Correct the kustomization.",
  mandatory: true,
  hidesObjects: true,
};
