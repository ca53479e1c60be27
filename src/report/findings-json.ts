// Converts findings to the JSON form that reports and the status branch publish.

import { type Finding, isError } from "../model/finding.ts";
import type { PublicFinding } from "../model/status.ts";

/** How much of the repository was checked. */
export interface Counts {
  files: number;
  documents: number;
  /** The number of files that are excluded, or are outside every target. */
  skipped: number;
}

/** Returns the fields of a finding that may be published. The source line is left out: it is only for the terminal. */
export function publicFinding(found: Finding): PublicFinding {
  const result: PublicFinding = {
    severity: found.severity,
    rule: found.rule,
    file: found.file,
    line: found.line,
    column: found.column,
    message: found.message,
    fix: found.fix,
    related: found.related.map(({ file, line, column }) => ({ file, line, column })),
  };
  if (found.isNew !== undefined) result.new = found.isNew;
  return result;
}

/** Returns the `findings` and `summary` fields of a report with `--format json`. */
export function findingsJson(findings: readonly Finding[], counts: Counts) {
  const errors = findings.filter(isError).length;
  const warnings = findings.length - errors;
  return { findings: findings.map(publicFinding), summary: { ...counts, errors, warnings } };
}
