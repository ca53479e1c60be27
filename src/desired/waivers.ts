import { groupBy } from "../lib/collections.ts";
import { digest } from "../lib/digest.ts";
import type { FleetFile } from "../manifest/fleet-config.ts";
import { approvalLine, isApproved, poolName } from "../model/approvals.ts";
import { type Finding, finding, isError, type RuleInfo } from "../model/finding.ts";
import type { Fleet } from "../model/fleet.ts";
import type { Unit } from "../model/unit.ts";

export const APPROVAL_IN_WAIT: RuleInfo = {
  id: "config/approval-in-wait",
  severity: "error",
  reason: "An approval for something still wanted would lie in wait, and let a later slip delete it.",
  fix: "Remove the approval, or remove the object in the same commit.",
  mandatory: true,
};

export interface Approvals {
  fleet: Fleet;
  target: string;
  units(): readonly Unit[];
}

/** A finding on a change, with the units that it stops and the line that would let them through. */
export interface ChangeFinding extends Finding {
  units: readonly string[];
  waiver: string;
}

export function approvalsInWait({ fleet, target, units }: Approvals, locate: FleetFile["locate"]): Finding[] {
  if (!fleet.approvals.some((approval) => approval.target === target && approval.delete)) return [];
  const files = new Map(
    units().flatMap(({ name, members, sources = [], machines }) => [
      ...members.map(({ id, file }) => [id, file] as const),
      ...[...sources, ...(machines?.() ?? []).map((group) => poolName(name, group.name))].map(
        (id) => [id, members[0].file] as const,
      ),
    ]),
  );
  return fleet.approvals.flatMap((approval, index) => {
    const file = approval.target === target && files.get(approval.delete ?? "");
    const message = `the deletion of ${approval.delete} is approved, but ${file} still has it`;
    return file ? finding(APPROVAL_IN_WAIT, { at: locate(["spec", "approvals", index, "delete"]), message }) : [];
  });
}

/** A waiver names the rule, the unit and the new value, so that it cannot cover a later change. */
export function withWaivers({ fleet, target, units }: Approvals, findings: readonly Finding[]): ChangeFinding[] {
  if (!findings.some(isError)) return findings.map((found) => ({ ...found, units: [], waiver: "" }));
  const parts = units().flatMap(({ name, members, sources = [] }) =>
    [...members.map(({ id }) => id), ...sources].map((id) => ({ id, name })),
  );
  const unitsOf = groupBy(parts, ({ id }) => id);
  return findings.map((found) => {
    const names = [...new Set(found.subjects?.flatMap((id) => unitsOf.get(id)?.map(({ name }) => name) ?? id))];
    const waivers = names.map((unit) => ({ target, waive: found.rule, unit, to: found.to ?? digest(found.message) }));
    const isWaived = isError(found) && waivers.some((waiver) => isApproved(fleet, waiver));
    const waived = isWaived && ({ severity: "warning", message: `${found.message} (waived)` } as const);
    return { ...found, ...waived, units: names, waiver: waivers[0] ? approvalLine(waivers[0]) : "" };
  });
}

export function withWaiverInFix(found: ChangeFinding): Finding {
  return isError(found) && found.waiver
    ? { ...found, fix: `${found.fix} To go ahead anyway, add under spec.approvals: ${found.waiver}` }
    : found;
}
