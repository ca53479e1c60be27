import { groupBy } from "../lib/collections.ts";

export type Severity = "error" | "warning";

export interface Location {
  file: string;
  line: number;
  column: number;
  /** The line as it may be shown, free of secrets, and the part of it to underline. */
  excerpt?: { text: string; start: number; length: number };
  /** Set for a value that is encrypted in its file: what rules have seen of it. */
  encrypted?: "ciphertext" | "plaintext";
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

/** Describes the rules whose ids begin with one prefix. */
export function rulesOf(prefix: string): (name: string, severity: Severity, reason: string, fix: string) => RuleInfo {
  return (name, severity, reason, fix) => ({ id: `${prefix}/${name}`, severity, reason, fix });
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
  /** On a change: the objects whose units the daemon must not apply. */
  subjects?: readonly string[];
  /** On a change: the new value, which a waiver has to name. */
  to?: string | undefined;
}

export interface Finding extends Location, Pick<Problem, "subjects" | "to"> {
  severity: Severity;
  rule: string;
  message: string;
  fix: string;
  related: readonly Location[];
  /** Set if there is a base revision: whether that lacks it. */
  isNew?: boolean;
}

export function finding(rule: RuleInfo, { at, message, fix, related = [], severity, subjects, to }: Problem): Finding {
  const found = { severity: severity ?? rule.severity, rule: rule.id, ...at, message, fix: fix ?? rule.fix, related };
  return subjects ? { ...found, subjects, to } : found;
}

export function startOf(file: string): Location {
  return { file, line: 1, column: 1 };
}

export function isError(found: { severity: Severity }): boolean {
  return found.severity === "error";
}

/** Lines move and files are renamed, so a finding is known by what it says, and first by where. */
export function markNew(findings: readonly Finding[], before: readonly Finding[]): Finding[] {
  const unmatched = groupBy(before, ({ rule, message }) => `${rule} ${message}`);
  const old = new Set<Finding>();
  for (const mustStay of [true, false]) {
    for (const found of findings.filter((each) => !old.has(each))) {
      const candidates: Finding[] = unmatched.get(`${found.rule} ${found.message}`) ?? [];
      const index = candidates.findIndex(({ file }) => !mustStay || file === found.file);
      if (index < 0) continue;
      candidates.splice(index, 1);
      old.add(found);
    }
  }
  return findings.map((found) => ({ ...found, isNew: !old.has(found) }));
}
