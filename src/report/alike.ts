// Groups the findings, holds and changes of a plan that differ only in the name of what they are about.

import { groupBy } from "../lib/collections.ts";
import { kindOfId } from "../lib/kube/object.ts";
import { waiverAdvice } from "../model/approvals.ts";
import type { Finding } from "../model/finding.ts";
import type { Change } from "../model/offline-plan.ts";
import { bareName } from "../model/short-names.ts";

export type Group<Item> = readonly [Item, ...Item[]];

/** An object or a unit on a target. */
export interface Placed {
  target: string;
  id: string;
}

/** Stands where each member of a group has its own name. */
const ANY_NAME = "<name>";
const SPECIAL_IN_PATTERN = /[\\^$.*+?()[\]{}|]/g;

function withoutName(text: string, id: string | undefined): string {
  if (id === undefined || !text.includes(bareName(id))) return text;
  const name = bareName(id).replace(SPECIAL_IN_PATTERN, "\\$&");
  return text.replace(new RegExp(`(?<![a-z\\d])${name}(?![a-z\\d])`, "gi"), ANY_NAME);
}

/** The text that all members of a group share. Their names are left out only if they make the difference. */
export function commonText<Item>(
  group: Group<Item>,
  textOf: (item: Item) => string,
  idOf: (item: Item) => string,
): string {
  const [first] = group;
  const text = textOf(first);
  return group.every((item) => textOf(item) === text) ? text : withoutName(text, idOf(first));
}

/** A finding's fix, without the waiver that is offered for its own unit. */
export function plainFix({ fix, waiver }: Finding): string {
  return waiver ? fix.replace(waiverAdvice(waiver), "") : fix;
}

export function alikeFindings(findings: readonly Finding[]): Group<Finding>[] {
  const groups = groupBy(findings, (found) => {
    const { severity, rule, isNew, message, units: [unit] = [] } = found;
    return JSON.stringify([severity, rule, isNew, withoutName(message, unit), withoutName(plainFix(found), unit)]);
  });
  return [...groups.values()];
}

/** The units of a group's other findings, each once, without the unit of its first. */
export function otherUnitsIn([first, ...others]: Group<Finding>): string[] {
  const units = new Set(others.flatMap(({ units = [] }) => units.slice(0, 1)));
  return [...units].filter((unit) => unit !== first.units?.[0]);
}

/** Groups by a reason, whichever target each item is on. */
export function byReason<Item extends { object: string; reason: string }>(items: readonly Item[]): Group<Item>[] {
  return [...groupBy(items, ({ object, reason }) => withoutName(reason, object)).values()];
}

/** The most destructive changes come first. */
export function alikeChanges<Item extends Change>(changes: readonly Item[]): Group<Item>[] {
  const groups = groupBy(changes, (change) => {
    const { unit, action, reasons, replacedBy, includesMerged, expedited } = change;
    const edits = [...reasons, ...deletedMembers(change)].map((text) => withoutName(text, unit));
    return JSON.stringify([kindOfId(unit), action, edits, replacedBy !== undefined, includesMerged, expedited]);
  });
  return [...groups.values()].sort((a, b) => harmOf(b) - harmOf(a));
}

/** The objects that are deleted from a unit that stays. */
export function deletedMembers({ action, objects }: Change): string[] {
  return action === "update" ? objects.filter((each) => each.action === "delete").map(({ object }) => object) : [];
}

function harmOf(group: Group<Change>): number {
  const lostMachines = group.reduce((sum, { machines }) => sum + machines.removed + machines.replaced, 0);
  const [first] = group;
  const deletes = first.action === "delete" ? !first.replacedBy : deletedMembers(first).length > 0;
  // A deletion weighs less than one machine, so it only breaks a tie.
  return deletes ? lostMachines + 0.5 : lostMachines;
}

/** The objects whose fields change. Those of one kind with the same edit form a group. */
export function editGroups(changes: readonly Change[]) {
  const edits = changes.flatMap(({ target, objects }) =>
    objects.flatMap(({ object, fields = [] }) => (fields.length > 0 ? [{ target, object, fields }] : [])),
  );
  return [...groupBy(edits, ({ object, fields }) => JSON.stringify([kindOfId(object), fields])).values()];
}
