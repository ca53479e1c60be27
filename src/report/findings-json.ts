import { type Finding, isError } from "../model/finding.ts";
import type { PublicFinding } from "../model/status.ts";

export interface Counts {
  files: number;
  documents: number;
  skipped: number;
}

/** Without the excerpt: source lines are for the terminal only. */
export function publicFinding({
  severity,
  rule,
  file,
  line,
  column,
  message,
  fix,
  related,
  isNew,
}: Finding): PublicFinding {
  return {
    severity,
    rule,
    file,
    line,
    column,
    message,
    fix,
    related: related.map(({ file, line, column }) => ({ file, line, column })),
    ...(isNew !== undefined && { new: isNew }),
  };
}

export function findingsJson(findings: readonly Finding[], counts: Counts) {
  const errors = findings.filter(isError).length;
  return { findings: findings.map(publicFinding), summary: { ...counts, errors, warnings: findings.length - errors } };
}
