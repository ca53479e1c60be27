// Tells which live changes call for a pass. A watch on a kind also delivers objects that have nothing to do with us.

import type { Loader } from "../desired/load.ts";
import type { DesiredUnits } from "../desired/units.ts";
import { kindOfId } from "../lib/kube/object.ts";
import type { OnLiveChange } from "../model/backend.ts";
import type { Inventory } from "../model/inventory.ts";

export interface WatchFilter {
  /** Call this before the objects are read, so that no change falls between the read and the update. */
  update(units: DesiredUnits, inventory: Inventory | undefined): void;
  /** Passes on the changes that matter. Until the first update, all do. */
  around(onChange: OnLiveChange): OnLiveChange;
}

export function createWatchFilter({ providers, traits }: Loader): WatchFilter {
  let matters: (id: string) => boolean = () => true;
  return {
    update({ units, desired }, inventory) {
      const inUse = new Set([...units, ...(inventory?.entries.values() ?? [])].map(({ provider }) => provider));
      const observed = providers.filter(({ name }) => inUse.has(name)).flatMap(({ observes = [] }) => observes);
      // Any object of these kinds can change a unit's health, or free an object for pruning.
      const kinds = new Set([...traits.needingKinds, ...observed.map(({ kind }) => kind)]);
      matters = (id) => desired.has(id) || inventory?.entries.has(id) === true || kinds.has(kindOfId(id));
    },
    around: (onChange) => (id) => {
      if (id === undefined || matters(id)) onChange(id);
    },
  };
}
