// Findings: the mistakes in a repository, each with its rule, its place and its fix.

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
  /** Set if the value here holds a variable whose value is unknown. No rule can judge it. */
  isUnknown?: boolean;
  /** The label of the entry point that has reached this place. `finding` adds it to the message. */
  entryPoint?: string | undefined;
  /** Set if this place has been filled in for one row of a set, or for one cluster. `finding` adds it to the message. */
  row?: RowLabel | undefined;
  /** Masks in a message what is secret at this place. `finding` applies it, so that no rule has to. */
  censor?: (message: string) => string;
}

/** One of several rows or clusters that a template is filled in for. */
export interface RowLabel {
  /** "row" or "cluster". */
  noun: string;
  name: string;
  /** What they all belong to, such as "ClusterSet stores". */
  group: string;
  /** How many the group has. */
  size: number;
  /** The template's line, if the place is the cell with the row's name. */
  template?: Location;
}

export function rowPhrase({ noun, name, group }: RowLabel): string {
  return `${noun} ${name} of ${group}`;
}

/**
 * The system itself refuses such a change, so no waiver is offered for it. With "unless-rendered", the refusal comes
 * from the webhook of the kind that is written in git, which never sees a unit that we render into other kinds. With
 * "unless-recreated", a new object would take the change. The daemon leaves that to the server's dry run, which knows
 * the live object, and offers to create it anew.
 */
export type Refused = "always" | "unless-rendered" | "unless-recreated";

export interface RuleInfo {
  id: string;
  severity: Severity;
  /** Why the rule exists. */
  reason: string;
  /** What to do, unless a finding knows better. */
  fix: string;
  /** `spec.rules` cannot lower its severity, because what the repository wants would then be unknown. */
  mandatory?: boolean;
  /** An error of this rule means that objects may be missing from what was read. They must not pass for removed. */
  hidesObjects?: boolean;
  /** Only for a rule on a change. */
  refused?: Refused;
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
  /** Overrides the rule's severity, for a milder form of the mistake. */
  severity?: Severity;
  /** On a change: the objects whose units the daemon must not apply. */
  subjects?: readonly string[];
  /** On a change: the new value, which a waiver has to name. */
  to?: string | undefined;
  /** On a change: overrides the rule's. */
  refused?: Refused;
  /** On a downgrade: the version that the cluster has to keep. */
  pin?: string;
}

export interface Finding extends Location, Pick<Problem, "subjects" | "to" | "refused" | "pin"> {
  severity: Severity;
  rule: string;
  message: string;
  fix: string;
  related: readonly Location[];
  /** Copied from the rule. */
  hidesObjects?: boolean;
  /** On a finding that a kind has no schema: its name. The terminal lists all such kinds on one line. */
  uncheckedKind?: string;
  /** Set only if there is a base revision. True if the base does not have this finding. */
  isNew?: boolean;
  /** On a change: the units that it stops. The first is that of the first subject. */
  units?: readonly string[];
  /** On a change: the line that would let those units through. It is empty if no waiver can help. */
  waiver?: string;
}

export function finding(rule: RuleInfo, problem: Problem): Finding {
  const { at, message, fix, related = [], severity, subjects, to, refused = rule.refused, pin } = problem;
  const { censor = (text: string) => text, entryPoint, ...place } = at;
  const found: Finding = {
    severity: severity ?? rule.severity,
    rule: rule.id,
    ...place,
    message: withEntryPoint(censor(message), at.row ? rowPhrase(at.row) : entryPoint),
    fix: fix === undefined ? rule.fix : censor(fix),
    related: related.map(({ censor: _censor, entryPoint: _entryPoint, row: _row, ...other }) => other),
  };
  if (rule.hidesObjects) found.hidesObjects = true;
  if (refused) found.refused = refused;
  if (pin) found.pin = pin;
  return subjects ? { ...found, subjects, to } : found;
}

export function withEntryPoint(message: string, label: string | undefined): string {
  return label ? `${message} (in ${label})` : message;
}

/** The parts of a problem that say what to do about a downgrade from this version. */
export function pinAt(version: string): { pin: string; fix: string } {
  return {
    pin: version,
    fix: `A cluster cannot go back. Pin it at ${version}, or move forward to a version with the fix.`,
  };
}

export function startOf(file: string): Location {
  return { file, line: 1, column: 1 };
}

export function isError(found: { severity: Severity }): boolean {
  return found.severity === "error";
}

/**
 * Marks the findings that the base revision does not have. Lines move and files are renamed, so findings are matched
 * by their rule and message: first within the same file, then in any file.
 */
export function markNew(findings: readonly Finding[], before: readonly Finding[]): Finding[] {
  const keyOf = ({ rule, message }: Finding) => `${rule} ${message}`;
  const unmatched = groupBy(before, keyOf);
  const known = new Set<Finding>();

  function match(isCounterpart: (found: Finding, old: Finding) => boolean): void {
    for (const found of findings) {
      if (known.has(found)) continue;
      const candidates: Finding[] = unmatched.get(keyOf(found)) ?? [];
      const index = candidates.findIndex((old) => isCounterpart(found, old));
      if (index < 0) continue;
      candidates.splice(index, 1);
      known.add(found);
    }
  }

  match((found, old) => found.file === old.file);
  match(() => true);
  return findings.map((found) => ({ ...found, isNew: !known.has(found) }));
}
