// How a guard holds a write until a waiver releases it.

import { digest } from "../lib/digest.ts";
import type { Json } from "../lib/json.ts";
import { approvalLine, isApproved } from "../model/approvals.ts";
import type { RuleInfo } from "../model/finding.ts";
import type { Stop } from "../model/step.ts";
import type { PlanInput } from "./input.ts";

export interface Objection {
  /** One of SYNC_RULES. */
  rule: RuleInfo;
  /** The unit that the waiver names. For a deletion, this is the object. */
  unit: string;
  /** What is being approved, without secret values. The waiver holds its digest, and so covers no later change. */
  change: Json;
  reason: string;
}

/** A hold on the object `id` that prints the waiver, or undefined if git has that waiver. */
export function holdUnlessWaived(
  { fleet, target }: PlanInput,
  id: string,
  { rule, unit, change, reason }: Objection,
): Stop | undefined {
  const waiver = { target: target.name, waive: rule.id, unit, to: digest(change) };
  return isApproved(fleet, waiver) ? undefined : { action: "hold", id, reason, approval: approvalLine(waiver) };
}
