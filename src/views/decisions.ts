// The holds of a fleet, each with what approving it would do.

import { groupBy, memoized } from "../lib/collections.ts";
import { isObject, parseJson } from "../lib/json.ts";
import { count, someOf } from "../lib/text.ts";
import type { Approval } from "../model/approvals.ts";
import { bareName, describeId } from "../model/short-names.ts";
import type { Obstacle, TargetStatus, UnitStatus } from "../model/status.ts";
import { withShortIds } from "../report/names.ts";
import { activeIn, type Fleet, type UnitLink, unitIn } from "./links.ts";

export interface DecisionView {
  unit: UnitLink;
  /** Whether the unit has a page. */
  isKnown: boolean;
  reason: string;
  /** Both are absent if no approval can release the hold. */
  approval?: string;
  consequence?: string;
}

/** Those that can be approved come first. */
export function decisionsView(fleet: Fleet): DecisionView[] {
  const decisions = activeIn(fleet).flatMap(decisionsIn);
  return decisions.sort((a, b) => Number(!a.approval) - Number(!b.approval));
}

/** A cluster with five held objects is one decision for each approval. Its other objects only follow. */
export const decisionsIn = memoized((status: TargetStatus): DecisionView[] =>
  [...groupBy(status.held, ({ object, unit }) => unit ?? object)].flatMap(([id, holds]) => {
    const rootFirst = holds.toSorted((a, b) => Number(a.object !== id) - Number(b.object !== id));
    const approvable = [...groupBy(rootFirst, ({ approval }) => approval).values()]
      .map(([first]) => first)
      .filter(({ approval }) => approval);
    return (approvable.length > 0 ? approvable : rootFirst.slice(0, 1)).map((hold) => decisionView(hold, id, status));
  }),
);

function decisionView({ reason, approval }: Obstacle, id: string, status: TargetStatus): DecisionView {
  const unit = unitIn(status, id);
  return {
    unit: { target: status.target, id, label: describeId(id) },
    isKnown: unit !== undefined,
    reason: withShortIds(reason, id),
    ...(approval && { approval, consequence: consequenceOf(parsed(approval), unit) }),
  };
}

/** An approval's line is JSON, but for its dash and its bare keys. */
function parsed(line: string): Partial<Approval> {
  const fields = [...line.matchAll(/(\w+): ("(?:[^"\\]|\\.)*")/g)].map(([, key, value]) => `"${key}": ${value}`);
  const approval = parseJson(`{${fields.join()}}`);
  return isObject(approval) ? approval : {};
}

function consequenceOf(approval: Partial<Approval>, unit: UnitStatus | undefined): string {
  if (approval.delete) return ofDeletion(approval.delete, unit);
  if (approval.replace) {
    return `The machine on the server ${bareName(approval.replace)} is deleted, and its group builds another on a spare. What is on the old server's disks is not moved.`;
  }
  if (approval.recreate) {
    const warning = unit?.category
      ? "If its old machines still run, there are then two of it."
      : "What it holds is lost.";
    return `The ${describeId(approval.recreate)} is created anew, as another object. ${warning}`;
  }
  if (approval.waive)
    return `This one change is applied although it breaks the rule ${approval.waive}, with the effect that the reason describes.`;
  return "The change is applied, with the effect that the reason describes.";
}

function ofDeletion(subject: string, unit: UnitStatus | undefined): string {
  const [id = "", pool] = subject.split("#");
  if (pool) return `The pool ${pool} of ${describeId(id)} is deleted, with its machines and what is on their disks.`;
  if (id.includes("*"))
    return `Every object that matches ${id}, and that git has dropped by then, is deleted. That cannot be undone.`;
  if (unit?.name !== id || unit.category !== "cluster") {
    return `The ${describeId(id)} is deleted, with all that it holds. That cannot be undone.`;
  }
  const servers = (unit.groups ?? []).flatMap(({ machines = [] }) => machines.flatMap(({ server }) => server ?? []));
  const machines = unit.machines ? `its ${count(unit.machines.wanted, "machine")}` : "its machines";
  const release =
    servers.length > 0
      ? ` Its servers (${someOf(servers, 6)}) become spares, and are wiped when they are next used.`
      : "";
  return `The ${describeId(id)} is deleted, with ${machines} and all that runs on them.${release} That cannot be undone.`;
}
