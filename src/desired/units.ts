// Lets the providers group a target's manifests into units.

import { always, collect, lazy } from "../lib/collections.ts";
import { kindOfId } from "../lib/kube/object.ts";
import { indexManifests, type Manifest, type Manifests } from "../model/document.ts";
import { withEncryption } from "../model/encrypted-fields.ts";
import { neverAppliedMark } from "../model/marks.ts";
import { memoizedWithLookups } from "../model/memoized-lookups.ts";
import type { Provider, UnitContext } from "../model/provider.ts";
import type { Traits } from "../model/traits.ts";
import { combineTraits } from "../model/traits.ts";
import type { Member, Unit } from "../model/unit.ts";
import { rootOf } from "../model/unit.ts";
import { type DesiredUnits, indexUnits } from "../model/unit-index.ts";

export function withMembers(units: readonly Unit[]): DesiredUnits {
  const { desired } = indexUnits(units);
  return { units, desired };
}

/** Each provider in turn takes its manifests from those that the earlier providers left. */
export function formUnits(providers: readonly Provider[], context: UnitContext): Unit[] {
  const { manifests } = context;
  const special = manifests.all.filter((each) => each.document.encryption || each.document.origin || !isApplied(each));
  const hasEncryption = special.some(({ document }) => document.encryption);
  const hasOrigins = special.some(({ document }) => document.origin);
  const applied = special.every(isApplied) ? manifests.all : manifests.all.filter(isApplied);
  const appliedIds = lazy(() => new Set(applied.map(({ id }) => id)));
  let free = applied.length === manifests.all.length ? manifests : indexManifests(applied);

  const traits = combineTraits(providers);
  const isMarked = (id: string) => !appliedIds().has(id) && manifests.get(id) !== undefined;

  function completed(formed: Unit): Unit {
    const unit = withSources(withAllMachines(formed, traits, manifests), manifests);
    const placed = hasOrigins ? withOrigins(unit, manifests) : unit;
    return hasEncryption ? withEncryption(placed, manifests) : placed;
  }

  return collect(providers, (provider) => {
    const formed = provider.units(free, context);
    // A provider may form units from all manifests, and not only from the free ones.
    const units = applied.length === manifests.all.length ? formed : withoutMarked(formed, isMarked);
    if (provider !== providers.at(-1)) free = leftBy(units, provider.inputKinds?.(context.target) ?? [], free);
    return units.map(completed);
  });
}

function leftBy(units: readonly Unit[], inputKinds: readonly string[], free: Manifests): Manifests {
  if (units.length === 0 && inputKinds.every((kind) => free.allOfKind(kind).length === 0)) return free;
  const taken = new Set(collect(units, ({ members }) => members).map(({ id }) => id));
  const left = free.all.filter(({ id, kind }) => !inputKinds.includes(kind) && (taken.size === 0 || !taken.has(id)));
  return left.length === free.all.length ? free : indexManifests(left);
}

/** An entry point that is followed is never applied beside its objects, or two tools would own them. */
export function isApplied({ object, document }: Manifest): boolean {
  return !document.isFollowed && neverAppliedMark(object) === undefined;
}

function withOrigins(unit: Unit, manifests: Manifests): Unit {
  const ids = [...(unit.sources ?? []), ...unit.members.map(({ id }) => id)];
  if (!ids.some((id) => manifests.get(id)?.document.origin)) return unit;
  const first = manifests.get(ids[0] ?? "");
  return { ...unit, originOf: (id) => (manifests.get(id) ?? first)?.document.origin };
}

function withoutMarked(units: readonly Unit[], isMarked: (id: string) => boolean): Unit[] {
  return units
    .filter((unit) => !isMarked(unit.sources?.[0] ?? rootOf(unit)))
    .map(({ members: [root, ...others], ...unit }) => ({
      ...unit,
      members: [root, ...others.filter(({ id }) => !isMarked(id))],
    }));
}

function withSources(unit: Unit, manifests: Manifests): Unit {
  if (!unit.sources) return unit;
  const ids = new Set([...unit.sources, ...unit.members.map(({ id }) => id)]);
  return { ...unit, asWritten: [...ids].flatMap((id) => manifests.get(id) ?? []) };
}

/** An object's kind decides whether it holds machines, even if its provider did not take it or could not read it. */
function withAllMachines(unit: Unit, traits: Traits, manifests: Manifests): Unit {
  if (unit.sources) return unit;
  // If the provider gives machines, it has read the root.
  const isHolder = (member: Member, index: number) =>
    (index > 0 || !unit.machines) && traits.of(kindOfMember(member)).machineGroups;
  if (!unit.members.some(isHolder)) return unit;
  const holders = unit.members.filter(isHolder);
  return { ...unit, machines: allMachines([unit.members[0], traits, unit.machines, ...holders], manifests) };
}

const allMachines = memoizedWithLookups(
  ([, traits, machines, ...holders]: [root: Member, Traits, Unit["machines"], ...Member[]], manifests) => {
    const known = machines?.() ?? [];
    const overlooked = holders.filter((holder) => !known.some(({ id }) => id === holder.id));
    const others = overlooked.flatMap(({ object }) => traits.machineGroups(object, (id) => manifests.get(id)?.object));
    return always([...known, ...others]);
  },
);

/** Most members are manifests, which know their kind. */
function kindOfMember(member: Member | Manifest): string {
  return "kind" in member ? member.kind : kindOfId(member.id);
}
