import type { Live } from "../model/backend.ts";
import type { Fleet, TargetConfig } from "../model/fleet.ts";
import type { Entry, Inventory } from "../model/inventory.ts";
import type { Provider } from "../model/provider.ts";
import type { Traits } from "../model/traits.ts";
import type { Member, Unit } from "../model/unit.ts";

/** Everything that planning one target looks at. */
export interface PlanInput {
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
  adopt: boolean;
  /** By unit, the UIDs that the status branch knew; undefined if that could not be read. */
  formerUids: ReadonlyMap<string, string> | undefined;
}

/** The commit that an entry was last applied from. */
export function revisionOf(entry: Entry, inventory: Inventory): string {
  return entry.revision ?? inventory.header.revision;
}

export function approvalsFor({ fleet, target }: Pick<PlanInput, "fleet" | "target">) {
  return fleet.approvals.filter((approval) => approval.target === target.name);
}
