// Everything that the planner looks at for one target: what is desired, what is live, and what we own.

import { groupBy, lazy, memoized } from "../lib/collections.ts";
import type { Approval } from "../model/approvals.ts";
import type { Live } from "../model/backend.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import type { Entry, Inventory } from "../model/inventory.ts";
import type { Provider } from "../model/provider.ts";
import type { Stop } from "../model/step.ts";
import type { Traits } from "../model/traits.ts";
import type { Member, Unit } from "../model/unit.ts";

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

/** The list of units stays the same until a commit changes it, so most passes find this index ready. */
const indexUnits = memoized((units: readonly Unit[]) => {
  const byName = new Map<string, number>();
  /** It leaves out a member that has its unit's name, as each plain object does. */
  const byMember = new Map<string, number>();
  for (const [position, { name, members }] of units.entries()) {
    byName.set(name, position);
    for (const { id } of members) {
      if (id !== name) byMember.set(id, position);
    }
  }
  return { byName, byMember };
});

export function createPlanInput(facts: PlanFacts): PlanInput {
  const { units, desired, inventory } = facts;
  const { byName, byMember } = indexUnits(units);
  const desiredUnit = (name: string) => units[byName.get(name) ?? -1];

  function unitOf(id: string): UnitRef {
    const unit = desired.has(id) ? (units[byMember.get(id) ?? -1] ?? desiredUnit(id)) : undefined;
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
  const { byName } = indexUnits(input.units);
  const positions = [...changedUnits].flatMap((name) => byName.get(name) ?? []).sort((a, b) => a - b);
  return { ...input, changedUnits, examined: positions.flatMap((position) => input.units[position] ?? []) };
}

/** The desired objects that need a look. */
export function examinedMembers({ changedUnits, examined, desired }: PlanInput): Iterable<Member> {
  if (!changedUnits) return desired.values();
  return examined.flatMap(({ members }) => members.flatMap(({ id }) => desired.get(id) ?? []));
}

const unwantedIn = memoized((desired: PlanFacts["desired"]) =>
  memoized((entries: Inventory["entries"]) => {
    const unwanted: Entry[] = [];
    for (const entry of entries.values()) {
      if (!desired.has(entry.id)) unwanted.push(entry);
    }
    return unwanted;
  }),
);

/** The inventory's entries of the objects that git no longer has. */
export function unwantedEntries({ inventory, desired }: Pick<PlanFacts, "inventory" | "desired">): readonly Entry[] {
  return inventory ? unwantedIn(desired)(inventory.entries) : [];
}

/** The ids of all objects that are desired or in the inventory. */
export function knownIds({ desired, inventory }: PlanFacts): Set<string> {
  return new Set([...desired.keys(), ...(inventory?.entries.keys() ?? [])]);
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
