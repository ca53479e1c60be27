// Everything that the planner looks at for one target: what is desired, what is live, and what we own.

import { groupBy, lazy, memoized } from "../lib/collections.ts";
import { layersOf } from "../lib/edited-map.ts";
import type { Approval } from "../model/approvals.ts";
import type { Live } from "../model/backend.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import type { Entry, Inventory } from "../model/inventory.ts";
import type { Provider } from "../model/provider.ts";
import type { Stop } from "../model/step.ts";
import type { Traits } from "../model/traits.ts";
import type { Member, Unit } from "../model/unit.ts";
import { indexUnits } from "../model/unit-index.ts";

export interface PlanFacts {
  fleet: Fleet;
  target: TargetConfig;
  providers: readonly Provider[];
  traits: Traits;
  units: readonly Unit[];
  /** The members of all units, by id. */
  desired: ReadonlyMap<string, Member>;
  inventory: Inventory | undefined;
  live: Live;
  now: Date;
  /** `--adopt` was given. */
  adopt: boolean;
  /** By unit, the UIDs that the status branch knew. Undefined if the branch could not be read. */
  formerUids: ReadonlyMap<string, string> | undefined;
  /** The newest commit has errors. `units` are then as they were last applied, and only drift is corrected. */
  isHealingOnly: boolean;
  /** Nothing will be written: the plan is only shown. */
  isReadOnly: boolean;
  /** Why the commit may not reach this target yet, if an earlier stage is not done. */
  stageWait: string | undefined;
  /** The clusters that have had their turn in a rollout that is still open, as the last status says. */
  hadTurn?: readonly string[];
  /** By object, why its drift is not corrected for now. */
  backoffs: ReadonlyMap<string, Stop>;
  /** The writes that did not go through earlier in this pass. */
  refusals: readonly Stop[];
}

export interface PlanInput extends PlanFacts {
  /**
   * If this is set, only the units with these names need a look. Every other unit is in sync, and the inventory says so.
   * Guards still see the whole target.
   */
  changedUnits?: ReadonlySet<string> | undefined;
  /** The desired units that need a look, in the order of `units`. */
  examined: readonly Unit[];
  /** The unit that an object belongs to, or belonged to when git last had it. */
  unitOf(id: string): UnitRef;
  /** The ids of a unit's members, whether desired or only in the inventory. */
  membersOf(unit: string): readonly string[];
  /** Undefined if git has no such unit. */
  desiredUnit(name: string): Unit | undefined;
}

export type UnitRef = Pick<Entry, "unit" | "provider">;

const MOST_SEARCHES = 200;

export function createPlanInput(facts: PlanFacts): PlanInput {
  const { units, desired, inventory } = facts;
  const { byName, byMember } = indexUnits(units);
  const desiredUnit = (name: string) => byName.get(name);

  function unitOf(id: string): UnitRef {
    const unit = desired.has(id) ? (byMember.get(id) ?? byName.get(id)) : undefined;
    return unit
      ? { unit: unit.name, provider: unit.provider }
      : (inventory?.entries.get(id) ?? { unit: id, provider: "" });
  }

  const leaving = lazy(() => groupBy(unwantedEntries(facts), ({ unit }) => unit));
  function membersOf(name: string): string[] {
    const wanted = (desiredUnit(name)?.members ?? []).filter(({ id }) => unitOf(id).unit === name);
    return [...new Set([...wanted, ...(leaving().get(name) ?? [])].map(({ id }) => id))];
  }

  return { ...facts, examined: units, unitOf, membersOf, desiredUnit };
}

/** The same input, for a plan that need only look at these units. */
export function narrowedTo(changedUnits: ReadonlySet<string>, input: PlanInput): PlanInput {
  const changed = [...changedUnits].flatMap((name) => input.desiredUnit(name) ?? []);
  return { ...input, changedUnits, examined: inOrderOf(input.units, changed) };
}

/** Searching the list for a few units is far quicker than looking up each of its items. */
function inOrderOf(units: readonly Unit[], some: readonly Unit[]): Unit[] {
  if (some.length > MOST_SEARCHES) {
    const chosen = new Set(some);
    return units.filter((unit) => chosen.has(unit));
  }
  const positions = some.map((unit) => units.indexOf(unit));
  return positions.sort((a, b) => a - b).flatMap((position) => units[position] ?? []);
}

/** The desired objects of some units, in the order of those. */
export function membersIn(units: readonly Unit[], { desired }: Pick<PlanFacts, "desired">): Set<Member> {
  const members = new Set<Member>();
  for (const unit of units) {
    for (const { id } of unit.members) members.add(desired.get(id) as Member);
  }
  return members;
}

/** The desired objects that need a look. */
export function examinedMembers(input: PlanInput): Iterable<Member> {
  return membersIn(input.examined, input);
}

const unwantedIn: (desired: PlanFacts["desired"]) => (entries: Inventory["entries"]) => readonly Entry[] = memoized(
  (desired: PlanFacts["desired"]) =>
    memoized((entries: Inventory["entries"]): readonly Entry[] => {
      const [git, owned] = [layersOf(desired), layersOf(entries)];
      if (git.base !== desired || owned.base !== entries) {
        const suspects = [
          ...unwantedIn(git.base)(owned.base).map(({ id }) => id),
          ...git.edits.keys(),
          ...owned.edits.keys(),
        ];
        if (suspects.every((id) => desired.has(id) || !entries.has(id))) return [];
      }
      return [...entries.values()].filter(({ id }) => !desired.has(id));
    }),
);

/** The inventory's entries of the objects that git no longer has. */
export function unwantedEntries({ inventory, desired }: Pick<PlanFacts, "inventory" | "desired">): readonly Entry[] {
  return inventory ? unwantedIn(desired)(inventory.entries) : [];
}

/** The ids of all objects that are desired or in the inventory. */
export function knownIds({ units, inventory }: PlanFacts): Set<string> {
  return new Set([
    ...units.flatMap(({ members }) => members.map(({ id }) => id)),
    ...(inventory?.entries.keys() ?? []),
  ]);
}

/** The commit that an entry was last applied from. */
export function revisionOf(entry: Entry, inventory: Inventory): string {
  return entry.revision ?? inventory.header.revision;
}

/** The commits that these objects were last applied from, each once. */
export function appliedCommits({ inventory }: PlanInput, ids: readonly string[]): string[] {
  if (!inventory) return [];
  const commits = new Set<string>();
  for (const id of ids) {
    const entry = inventory.entries.get(id);
    if (entry) commits.add(revisionOf(entry, inventory));
  }
  return [...commits];
}

export function approvalsFor({ fleet, target }: Pick<PlanInput, "fleet" | "target">): Approval[] {
  return fleet.approvals.filter((approval) => approval.target === target.name);
}
