// The inventory: the record, kept on each target, of the objects that we own there.
// These types are a stored format. Every later release must be able to read them.

import { OperationalError } from "../lib/errors.ts";
import { isObject, type JsonObject } from "../lib/json.ts";

export const INVENTORY_FORMAT = 1;

/** One object that we own. Only what is listed is ever pruned. */
export type Entry = {
  id: string;
  apiVersion: string;
  /** The name of its unit, and that unit's provider. A teardown needs both after the files are gone. */
  unit: string;
  provider: string;
  file: string;
  /** Absent until the object is known to exist. */
  uid?: string;
  /** The commit that it was last applied from. Absent if that is the header's `revision`. */
  revision?: string;
  /**
   * Digests of the desired and the live object when they were last in sync. They leave secret values out.
   * Absent while a write is pending.
   */
  settled?: { desired: string; live: string };
  /** A copy of its unit's `policy`. */
  policy?: JsonObject;
  /** On a target with a stage or a rollout: its unit was changed, and has not been ready since. */
  rolling?: Rolling;
  /** Another unit's write rolls this unit. Until this time, it counts as under way even if it still looks ready. */
  startsBy?: string;
  /** With `rollout.deadline`: when its unit's change began. */
  startedAt?: string;
  /** With `rollout.soak`: since when its unit, a canary, has been ready. */
  readyAt?: string;
  /** It was live before we first applied it, and nobody asked us to adopt it. */
  existedBefore?: true;
  /** The inventory had lost it, and the status branch showed that it was ours. It is never pruned unasked. */
  recovered?: true;
  /** The fields that git has dropped, and that stay because another manager sets them too. */
  leftovers?: string[][];
  /** How it ended, if it runs only once. */
  finished?: "complete" | "failed";
  /** Present once git has dropped it. */
  removal?: Removal;
};

export type Rolling = "changed" | "replacing";

export type Removal = {
  /** Set while the deletion limit holds it. This many deletions of the same batch have been approved since. */
  heldAfter?: number;
  /** The glob approval that covers it, because it was already up for deletion when that approval arrived. */
  approvedBy?: string;
  /** We have asked for its deletion. */
  started?: true;
};

export type InventoryHeader = {
  formatVersion: typeof INVENTORY_FORMAT;
  fleet: string;
  target: string;
  /** The commit that entries without one of their own were applied from. */
  revision: string;
  /** The last commit that was applied in full. */
  appliedRevision: string | null;
  /** The glob approvals seen so far. A glob covers only what was up for deletion when it arrived. */
  approvals: string[];
};

export interface Inventory {
  header: InventoryHeader;
  entries: ReadonlyMap<string, Entry>;
  /** The parts of the stored inventory that are missing. This is never stored itself. */
  missingParts?: readonly string[];
}

/** Reads a stored inventory. A damaged or newer one stops the target: guessing could orphan or delete objects. */
export function parseInventory(where: string, header: string | undefined, shards: readonly string[]) {
  try {
    const head: unknown = JSON.parse(header ?? "");
    if (isObject(head) && Number(head.formatVersion) > INVENTORY_FORMAT) {
      throw new OperationalError(`The inventory in ${where} was written by a newer fleetwright. Upgrade this one.`);
    }
    const entries: unknown[][] = shards.map((shard) => JSON.parse(shard));
    if (!isHeader(head) || !entries.every((shard) => shard.every(isEntry))) throw new Error("unexpected content");
    return { header: head, shards: entries as Entry[][] };
  } catch (cause) {
    if (cause instanceof OperationalError) throw cause;
    const advice = "Restore it, or delete it to start a new one; nothing is pruned without it.";
    throw new OperationalError(`The inventory in ${where} is damaged. ${advice}`, { cause });
  }
}

function hasText(value: unknown, keys: readonly string[]): boolean {
  return isObject(value) && keys.every((key) => typeof value[key] === "string");
}

function isHeader(value: unknown): value is InventoryHeader {
  return hasText(value, ["fleet", "target", "revision"]) && Array.isArray((value as InventoryHeader).approvals);
}

function isEntry(value: unknown): boolean {
  return hasText(value, ["id", "apiVersion", "unit", "provider", "file"]);
}
