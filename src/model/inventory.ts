import { OperationalError } from "../lib/errors.ts";
import type { JsonObject } from "../lib/json.ts";
import { isObject } from "../lib/json.ts";

export const INVENTORY_FORMAT = 1;

/** One object that we own. Only what is listed is ever pruned. */
export type Entry = {
  id: string;
  apiVersion: string;
  /** The id of its unit's root, and that unit's provider: teardown happens after the files are gone. */
  unit: string;
  provider: string;
  file: string;
  /** Absent until the object is known to exist. */
  uid?: string;
  /** The commit that it was last applied from, where that is not the inventory's. */
  revision?: string;
  /** Digests of what git wanted and what the target made of it, secrets left out. Absent while a write is pending. */
  settled?: { desired: string; live: string };
  /** Its unit's. */
  policy?: JsonObject;
  /** On a paced target: its unit has not been ready since this change. */
  rolling?: Rolling;
  /** Present once git has dropped it. */
  removal?: Removal;
};

export type Rolling = "changed" | "replacing";

export type Removal = {
  /** Held by the deletion limit, in a batch of which this many have since been approved. */
  heldAfter?: number;
  /** The glob approval that found it up for deletion. */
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
  /** The glob approvals seen so far: each covers only what was up for deletion when it arrived. */
  approvals: string[];
};

export interface Inventory {
  header: InventoryHeader;
  entries: ReadonlyMap<string, Entry>;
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
