// Approvals: the lines under `spec.approvals` with which a person releases something that is held.

import { parseId } from "../lib/kube/object.ts";

/** Exactly one of `delete`, `recreate`, `waive`, `expedite` and `replace` is set. */
export interface Approval {
  target: string;
  /** An object, a unit, a pool (see `poolName`) or a glob. */
  delete?: string;
  /** A cluster or server that has vanished. `was` is the UID that it had. */
  recreate?: string;
  was?: string;
  /** The id of a rule. The waiver covers one `unit`, and one new value: `to`. */
  waive?: string;
  unit?: string;
  to?: string;
  /** A unit whose one change, named by `to`, skips stages, its turn and windows. */
  expedite?: string;
  /** A server that is out of service. Its machine, whose UID is `was`, is deleted. */
  replace?: string;
}

/** The unit, object or glob that an approval is about. */
export function subjectOf(approval: Approval): string {
  return approval.delete ?? approval.recreate ?? approval.unit ?? approval.expedite ?? approval.replace ?? "";
}

/** An approval as a YAML map on one line. */
export function approvalText(approval: Approval): string {
  const fields = Object.entries(approval).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return `{ ${fields.join(", ")} }`;
}

/** An approval as a line to paste under `spec.approvals`. */
export function approvalLine(approval: Approval): string {
  return `- ${approvalText(approval)}`;
}

/** A `replace` approval may name its server in full, or by its name alone. */
export function namesServer({ replace }: Approval, id: string): boolean {
  return replace === id || replace === parseId(id).name;
}

/** Whether some approval in git has all the fields of `wanted`. */
export function isApproved({ approvals }: { approvals: readonly Approval[] }, wanted: Approval): boolean {
  return approvals.some((given) =>
    Object.entries(wanted).every(([key, value]) => given[key as keyof Approval] === value),
  );
}

/** The name under which the deletion of a worker pool is approved. */
export function poolName(unit: string, group: string): string {
  return `${unit}#${group}`;
}

/** The sentence that is added to a finding's fix to offer a waiver. */
export function waiverAdvice(line: string): string {
  return ` To go ahead anyway, add under spec.approvals: ${line}`;
}
