import { digest } from "../../lib/digest.ts";
import type { JsonObject } from "../../lib/json.ts";
import { canonicalJson, objectAt } from "../../lib/json.ts";
import { toPointer, withoutFields } from "../../lib/json-pointer.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import type { Backend } from "../../model/backend.ts";
import type { Entry, Inventory } from "../../model/inventory.ts";
import { parseInventory } from "../../model/inventory.ts";
import { POOLS, TMC_CLUSTER, TMC_VERSION } from "./objects.ts";
import { fieldsOf } from "./overlay.ts";

/** What an API server would remember of our last write to a cluster. */
export type LastWrite = {
  fields: JsonObject;
  /** Digests by pool, and under "" for the rest. They tell when a value that is never returned has changed in git. */
  sent: { [part: string]: string };
  time: string;
  /** When we asked for its deletion. */
  deleted?: string;
};

export interface Records extends Pick<Backend, "loadInventory" | "saveInventory">, Required<Pick<Backend, "carried">> {
  byCluster: Map<string, LastWrite>;
}

/** A cluster in the parts that are written one by one. */
export function partsOf(object: KubeObject): JsonObject {
  const { labels = {}, annotations = {} } = object.metadata;
  return {
    "": [labels, annotations, objectAt(withoutFields(object, [toPointer(POOLS), "/spec/tmcManaged"]), "spec")],
    ...objectAt(object, ...POOLS),
  };
}

export function recordOf(desired: KubeObject): LastWrite {
  const sent = Object.entries(partsOf(desired)).map(([part, value]) => [part, digest(value)]);
  return { fields: fieldsOf(desired), sent: Object.fromEntries(sent), time: new Date().toISOString() };
}

/**
 * The status branch carries these, and may lag or be lost. That is safe: a cluster is deleted only if git approves
 * its name and it has our labels.
 */
export function createRecords(): Records {
  const byCluster = new Map<string, LastWrite>();
  let inventory: Inventory | undefined;
  let approved: readonly string[] = [];

  function entryFor(id: string): [string, Entry] {
    return [id, { id, apiVersion: TMC_VERSION, unit: id, provider: "tanzu", file: "" }];
  }

  return {
    byCluster,
    async loadInventory() {
      const missed = approved.filter((id) => id.startsWith(`${TMC_CLUSTER}/`) && !/[*#]/.test(id));
      return inventory && { ...inventory, entries: new Map([...missed.map(entryFor), ...inventory.entries]) };
    },
    async saveInventory(next) {
      inventory = next;
    },
    carried: {
      restore(saved, deletions) {
        approved = deletions;
        if (inventory || !saved) return;
        const { header, shards } = parseInventory("the status branch", canonicalJson(saved.header), [
          canonicalJson(saved.entries),
        ]);
        inventory = { header, entries: new Map(shards.flat().map((entry) => [entry.id, entry])) };
        for (const [id, record] of Object.entries(objectAt(saved, "records"))) byCluster.set(id, record as LastWrite);
      },
      current() {
        const records = [...byCluster].filter(([id]) => inventory?.entries.has(id));
        return (
          inventory && {
            header: inventory.header,
            entries: [...inventory.entries.values()],
            records: Object.fromEntries(records),
          }
        );
      },
    },
  };
}
