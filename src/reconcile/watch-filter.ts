// Passes on only the live changes that call for a pass.

import type { OnLiveChange } from "../model/backend.ts";

export interface WatchFilter {
  /** Call this before the objects are read, so that no change falls between the read and the update. */
  update(matters: (id: string) => boolean): void;
  /** Until the first update, all changes matter. */
  around(onChange: OnLiveChange): OnLiveChange;
}

export function createWatchFilter(): WatchFilter {
  let matters: (id: string) => boolean = () => true;
  return {
    update(latest) {
      matters = latest;
    },
    around: (onChange) => (id) => {
      if (id === undefined || matters(id)) onChange(id);
    },
  };
}
