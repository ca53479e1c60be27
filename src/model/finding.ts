export type Severity = "error" | "warning";

export interface Location {
  file: string;
  line: number;
  column: number;
  /** The line as it may be shown, free of secrets, and the part of it to underline. */
  excerpt?: { text: string; start: number; length: number };
}

export interface RuleInfo {
  id: string;
  severity: Severity;
  /** Why the rule exists. */
  reason: string;
  /** What to do, unless a finding knows better. */
  fix: string;
  /** `rules` cannot lower it: what the repository wants would then be unknown. */
  mandatory?: boolean;
}

/** One breach of a rule. */
export interface Problem {
  at: Location;
  /** Stands alone: names the field or value and says what is wrong. */
  message: string;
  fix?: string | undefined;
  related?: readonly Location[];
  /** For a milder form of the rule's fault. */
  severity?: Severity;
}

export interface Finding extends Location {
  severity: Severity;
  rule: string;
  message: string;
  fix: string;
  related: readonly Location[];
}

export function finding(rule: RuleInfo, { at, message, fix, related = [], severity }: Problem): Finding {
  return { severity: severity ?? rule.severity, rule: rule.id, ...at, message, fix: fix ?? rule.fix, related };
}

export function startOf(file: string): Location {
  return { file, line: 1, column: 1 };
}

export function isError(found: { severity: Severity }): boolean {
  return found.severity === "error";
}
