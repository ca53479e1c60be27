// Puts the findings of a target, of the fleet and of a change together, as they are reported.

import { compareText } from "../lib/collections.ts";
import { withoutEncryptedValues } from "../manifest/encrypted.ts";
import { type Finding, markNew } from "../model/finding.ts";
import type { Fleet } from "../model/fleet.ts";
import { withConfiguredSeverity } from "../validate/run-rules.ts";
import { counterpartIn, type DesiredFleet, type DesiredTarget, isReadable } from "./fleet.ts";
import { withRowsJoined } from "./row-findings.ts";
import { type ChangeFinding, withWaiverInFix } from "./waivers.ts";

/** Runs the rules on the change that leads to `target`. */
export type JudgeChange = (target: DesiredTarget, fleet: Fleet) => ChangeFinding[];

export function judgeFrom(base: DesiredFleet | undefined): JudgeChange {
  return (target, fleet) => {
    const before = base && counterpartIn(base, target.config, fleet);
    return before ? target.changeFrom(before) : [];
  };
}

/** Adds the fleet-wide findings that touch the target's files, and the findings on its change. */
export function withAllFindings(
  target: DesiredTarget,
  fleetWide: readonly Finding[],
  fleet: Fleet,
  judgeChange: JudgeChange,
): DesiredTarget {
  const touchesTarget = (found: Finding) => [found, ...found.related].some(({ file }) => target.files.has(file));
  const findings = asReported([...target.findings, ...fleetWide.filter(touchesTarget)], fleet);
  // An object in a file that cannot be read would pass for removed, so the change is not judged then.
  const onChange = isReadable({ findings }) ? judgeChange(target, fleet).map(withWaiverInFix) : [];
  if (target.findings.length + findings.length + onChange.length === 0) return target;
  return { ...target, findings: sortedOnce([...findings, ...onChange]) };
}

export function asReported(findings: readonly Finding[], fleet: Fleet): Finding[] {
  return withConfiguredSeverity(withoutEncryptedValues(findings), fleet.rules);
}

export function markedAgainst(base: DesiredFleet | undefined, findings: Finding[]): Finding[] {
  return base ? markNew(findings, base.findings) : findings;
}

/** Sorts findings by file and line. A file in several targets gives the same findings in each, and one is kept. */
export function sortedOnce(findings: readonly Finding[]): Finding[] {
  const keyOf = ({ file, line, column, message }: Finding) => [file, line, column, message].join("\0");
  const unique = new Map(findings.map((found) => [keyOf(found), found]));
  return [...withRowsJoined([...unique.values()])].sort(
    (a, b) => compareText(a.file, b.file) || a.line - b.line || a.column - b.column,
  );
}
