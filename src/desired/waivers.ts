// Applies `spec.approvals` to findings: a waiver lowers an error, and an approval that comes too early is an error.

import { groupBy } from "../lib/collections.ts";
import { digest } from "../lib/digest.ts";
import type { FleetFile } from "../manifest/fleet-config.ts";
import { approvalLine, isApproved, poolName, waiverAdvice } from "../model/approvals.ts";
import { type Finding, finding, isError, type RuleInfo } from "../model/finding.ts";
import type { Fleet } from "../model/fleet.ts";
import type { Unit } from "../model/unit.ts";

export const APPROVAL_IN_ADVANCE: RuleInfo = {
  id: "config/approval-in-wait",
  severity: "error",
  reason: "An approval for something still wanted would lie in wait, and let a later slip delete it.",
  fix: "Remove the approval, or remove the object in the same commit.",
  mandatory: true,
};

export interface TargetApprovals {
  fleet: Fleet;
  target: string;
  units(): readonly Unit[];
}

/** A finding on a change. */
export interface ChangeFinding extends Finding {
  units: readonly string[];
  waiver: string;
}

/** A deletion cannot be approved while git still has the object. A later mistake would then delete it. */
export function approvalsInAdvance({ fleet, target, units }: TargetApprovals, locate: FleetFile["locate"]): Finding[] {
  const deletions = [...fleet.approvals.entries()].filter(([, each]) => each.target === target && each.delete);
  if (deletions.length === 0) return [];
  const files = filesByName(units());
  const findings: Finding[] = [];
  for (const [index, { delete: name = "" }] of deletions) {
    const file = files.get(name);
    if (!file) continue;
    const message = `the deletion of ${name} is approved, but ${file} still has it`;
    findings.push(finding(APPROVAL_IN_ADVANCE, { at: locate(["spec", "approvals", index, "delete"]), message }));
  }
  return findings;
}

/** Maps every name that an approval could use to the file that defines it. */
export function filesByName(units: readonly Unit[]): Map<string, string> {
  const files = new Map<string, string>();
  for (const { name, members, sources = [], machines } of units) {
    for (const { id, file, hasGuessedName } of members) {
      if (!hasGuessedName) files.set(id, file);
    }
    const pools = (machines?.() ?? []).map((group) => poolName(name, group.name));
    for (const id of [...sources, ...pools]) files.set(id, members[0].file);
  }
  return files;
}

/**
 * A waiver names the rule, the unit and the new value, so that it cannot cover a later change.
 * It is not offered for what the system refuses anyway. One that is written counts all the same: a webhook can be off.
 */
export function withWaivers({ fleet, target, units }: TargetApprovals, findings: readonly Finding[]): ChangeFinding[] {
  if (findings.length === 0) return [];
  const rendered = new Set(units().flatMap(({ sources = [] }) => sources));
  const parts = units().flatMap(({ name, members, sources = [] }) =>
    [...members.map(({ id }) => id), ...sources].map((id) => ({ id, name })),
  );
  const partsById = groupBy(parts, ({ id }) => id);
  const unitsOf = (id: string) => partsById.get(id)?.map(({ name }) => name) ?? [id];

  return findings.map((found) => {
    const names = [...new Set(found.subjects?.flatMap(unitsOf))];
    const waivers = names.map((unit) => ({ target, waive: found.rule, unit, to: found.to ?? digest(found.message) }));
    const offered = isError(found) && !isRefusedAnyway(found, rendered) ? waivers[0] : undefined;
    const result = { ...found, units: names, waiver: offered ? approvalLine(offered) : "" };
    if (isRecreated(found, fleet, target))
      return { ...result, severity: "warning", message: `${found.message}, so it is created anew (approved)` };
    const isWaived = isError(found) && waivers.some((waiver) => isApproved(fleet, waiver));
    return isWaived ? { ...result, severity: "warning", message: `${found.message} (waived)`, waiver: "" } : result;
  });
}

/** The approval names the object's UID, which only the daemon can check. */
function isRecreated({ refused, subjects = [] }: Finding, { approvals }: Fleet, target: string): boolean {
  const isFor = (id: string) => approvals.some((each) => each.target === target && each.recreate === id);
  return refused === "unless-recreated" && subjects.some(isFor);
}

/** `rendered` are the ids of the manifests that are not applied as they are. */
function isRefusedAnyway({ refused, subjects = [] }: Finding, rendered: ReadonlySet<string>): boolean {
  if (refused === "unless-rendered") return !subjects.some((id) => rendered.has(id));
  return refused !== undefined;
}

export function withWaiverInFix(found: ChangeFinding): Finding {
  if (!isError(found) || !found.waiver) return found;
  return { ...found, fix: found.fix + waiverAdvice(found.waiver) };
}
