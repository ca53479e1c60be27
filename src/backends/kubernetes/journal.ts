// Notes what changes in the cache of live objects between two observations.

import { isDeepStrictEqual } from "node:util";
import type { Changed } from "../../model/backend.ts";
import type { Discovery } from "./discovery.ts";

export interface Journal {
  note(id: string): void;
  noteAll(): void;
  /** What has changed since the last call. That is everything if the cluster's kinds, or what we can read of them, have. */
  take(discovery: Discovery, views: ReadonlyMap<string, unknown>): Changed;
}

/** Other people's objects come and go without causing a pass, so the notes need a bound. */
const MOST_NOTES = 50_000;

export function createJournal(): Journal {
  let noted: Set<string> | "all" = "all";
  let lastOutline: unknown;
  return {
    note(id) {
      if (noted === "all") return;
      noted.add(id);
      if (noted.size > MOST_NOTES) noted = "all";
    },
    noteAll() {
      noted = "all";
    },
    take(discovery, views) {
      const outline = { discovery, views };
      const changed: Changed = noted !== "all" && isDeepStrictEqual(outline, lastOutline) ? { objects: noted } : "all";
      noted = new Set();
      lastOutline = outline;
      return changed;
    },
  };
}
