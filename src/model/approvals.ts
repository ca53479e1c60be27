import type { RuleInfo } from "./finding.ts";

export interface Approval {
  target: string;
  delete?: string;
  recreate?: string;
  was?: string;
  waive?: string;
  unit?: string;
  to?: string;
}

/** An approval as a line to paste under `spec.approvals`. */
export function approvalLine(approval: Approval): string {
  const fields = Object.entries(approval).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return `- { ${fields.join(", ")} }`;
}

export function isApproved({ approvals }: { approvals: readonly Approval[] }, wanted: Approval): boolean {
  return approvals.some((given) =>
    Object.entries(wanted).every(([key, value]) => given[key as keyof Approval] === value),
  );
}

export const UNASKED_REPLACEMENT: RuleInfo = {
  id: "sync/unasked-replacement",
  severity: "error",
  reason: "Undoing a hand edit, adopting a cluster or upgrading fleetwright must not reinstall machines by the way.",
  fix: "Make git match the live object, or waive it for this one change.",
  mandatory: true,
};

export function poolName(unit: string, group: string): string {
  return `${unit}#${group}`;
}
