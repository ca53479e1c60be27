// Looks up a target's units and their members. The index of a new commit is made by editing that of an earlier one.

import { memoized } from "../lib/collections.ts";
import { changeOfList, edited } from "../lib/edited-map.ts";
import { withEncryptedFields } from "./encrypted-fields.ts";
import type { Member, Unit } from "./unit.ts";

export interface DesiredUnits {
  units: readonly Unit[];
  /** The members of all units, by id. Their order is that of `units` only in an index that was made from scratch. */
  desired: ReadonlyMap<string, Member>;
}

export interface UnitIndex extends DesiredUnits {
  byName: ReadonlyMap<string, Unit>;
  /** It leaves out a member that has its unit's name, as each plain object does. */
  byMember: ReadonlyMap<string, Unit>;
}

const indexes = new WeakMap<readonly Unit[], UnitIndex>();

export const indexUnits = memoized((units: readonly Unit[]): UnitIndex => ({ units, ...mapsOf(units) }), indexes);

function mapsOf(units: readonly Unit[]) {
  const desired = new Map<string, Member>();
  const byName = new Map<string, Unit>();
  const byMember = new Map<string, Unit>();
  for (const unit of units) {
    const { name, members, encryption, originOf } = unit;
    byName.set(name, unit);
    for (const member of members) {
      const placed = originOf ? { ...member, origin: originOf(member.id) } : member;
      desired.set(member.id, encryption ? withEncryptedFields(placed, encryption) : placed);
      if (member.id !== name) byMember.set(member.id, unit);
    }
  }
  return { desired, byName, byMember };
}

/** A unit that is the same as in `earlier` stays the very same object. If all are, so does the index. */
export function reindexUnits(units: readonly Unit[], earlier: UnitIndex | undefined): UnitIndex {
  if (!earlier || !hasEachOnce(earlier)) return indexUnits(units);
  const comparison = { keyOf: nameOf, isSame: isSameUnit, hadKey: (name: string) => earlier.byName.has(name) };
  const { items, removed, added } = changeOfList(earlier.units, units, comparison);
  if (removed.length + added.length === 0) return earlier;

  const [gone, come] = [mapsOf(removed), mapsOf(added)];
  const index = {
    units: items,
    desired: replaced(earlier.desired, gone.desired, come.desired),
    byName: replaced(earlier.byName, gone.byName, come.byName),
    byMember: replaced(earlier.byMember, gone.byMember, come.byMember),
  };
  if (!hasEachOnce(index)) return indexUnits(items);
  indexes.set(items, index);
  return index;
}

function replaced<Value>(map: ReadonlyMap<string, Value>, gone: Map<string, Value>, come: Map<string, Value>) {
  const removals = [...gone.keys()].map((key) => [key, undefined] as const);
  return edited(map, new Map<string, Value | undefined>([...removals, ...come]));
}

/** Where two units have one name or one member, the later wins. An edit cannot tell which that is. */
const hasEachOnce = memoized(
  ({ units, byName, desired }: UnitIndex) =>
    byName.size === units.length && desired.size === units.reduce((sum, { members }) => sum + members.length, 0),
);

function nameOf({ name }: Unit): string {
  return name;
}

/** A function in a unit may rest on any manifest, so a unit with a new function counts as changed. */
function isSameUnit(a: Unit, b: Unit): boolean {
  const isSameMember = (member: Member, index: number) => hasSameFields(member, b.members[index]);
  return a.members.length === b.members.length && a.members.every(isSameMember) && hasSameFields(a, b, "members");
}

function hasSameFields<Value extends object>(a: Value, b: Value | undefined, except?: keyof Value): boolean {
  if (a === b || !b) return a === b;
  for (const key in a) {
    if (key !== except && a[key] !== b[key]) return false;
  }
  for (const key in b) {
    if (!(key in a)) return false;
  }
  return true;
}
