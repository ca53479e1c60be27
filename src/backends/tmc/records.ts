// Keeps what Mission Control has no place for: our inventory, and a record of our last write to each cluster.

import { digest } from "../../lib/digest.ts";
import { canonicalJson, type JsonObject, objectAt } from "../../lib/json.ts";
import { toPointer, withoutFields } from "../../lib/json-pointer.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import type { Backend } from "../../model/backend.ts";
import { type Entry, type Inventory, parseInventory } from "../../model/inventory.ts";
import { POOLS, TMC_CLUSTER, TMC_VERSION } from "./objects.ts";
import { fieldsOf } from "./overlay.ts";

/** What a Kubernetes API server would remember of our last write to a cluster. */
export type LastWrite = {
  /** The fields that we set, without their values. */
  fields: JsonObject;
  /** The digest of each part that we sent. It tells when git has changed a value that the server never returns. */
  sent: { [part: string]: string };
  time: string;
  /** The time when we asked for the cluster's deletion. */
  deleted?: string;
};

export interface Records extends Pick<Backend, "loadInventory" | "saveInventory">, Required<Pick<Backend, "carried">> {
  /** The keys are the clusters' ids. */
  lastWrites: Map<string, LastWrite>;
}

/** The key of the part that holds everything except the node pools. No pool can have this name. */
export const CLUSTER_PART = "";

/** An approval with `*` is a glob, and one with `#` names a machine group. Neither is the id of a cluster. */
const NOT_A_PLAIN_ID = /[*#]/;

/** Splits a cluster into the parts that have their own requests: the cluster itself, and each pool by name. */
export function partsOf(object: KubeObject): JsonObject {
  const { labels = {}, annotations = {} } = object.metadata;
  const spec = objectAt(withoutFields(object, [toPointer(POOLS), "/spec/tmcManaged"]), "spec");
  return { [CLUSTER_PART]: [labels, annotations, spec], ...objectAt(object, ...POOLS) };
}

/** Returns the record of writing `desired` now. */
export function lastWriteOf(desired: KubeObject): LastWrite {
  const digests = Object.entries(partsOf(desired)).map(([part, value]) => [part, digest(value)]);
  return { fields: fieldsOf(desired), sent: Object.fromEntries(digests), time: new Date().toISOString() };
}

/**
 * The records live in memory, and the status branch carries them from one process to the next. The branch may lag or
 * be lost. That is safe, because a cluster is deleted only if git approves its name and the cluster has our labels.
 */
export function createRecords(): Records {
  const lastWrites = new Map<string, LastWrite>();
  let inventory: Inventory | undefined;
  let approvedDeletions: readonly string[] = [];

  return {
    lastWrites,
    async loadInventory() {
      if (!inventory) return undefined;
      // The status branch may have missed a cluster whose deletion git approves. It needs an entry to be pruned.
      const entries = new Map(approvedDeletions.filter(namesOneCluster).map((id) => [id, placeholderEntry(id)]));
      for (const [id, entry] of inventory.entries) entries.set(id, entry);
      return { ...inventory, entries };
    },
    async saveInventory(next) {
      inventory = next;
    },
    carried: {
      restore(saved, approved) {
        approvedDeletions = approved;
        if (inventory || !saved) return;
        inventory = parseSavedInventory(saved);
        for (const [id, record] of Object.entries(objectAt(saved, "records"))) {
          lastWrites.set(id, record as LastWrite);
        }
      },
      current() {
        if (!inventory) return undefined;
        const { header, entries } = inventory;
        const records = [...lastWrites].filter(([id]) => entries.has(id));
        return { header, entries: [...entries.values()], records: Object.fromEntries(records) };
      },
    },
  };
}

function namesOneCluster(approval: string): boolean {
  return approval.startsWith(`${TMC_CLUSTER}/`) && !NOT_A_PLAIN_ID.test(approval);
}

function placeholderEntry(id: string): Entry {
  return { id, apiVersion: TMC_VERSION, unit: id, provider: "tanzu", file: "" };
}

function parseSavedInventory(saved: JsonObject): Inventory {
  const parsed = parseInventory("the status branch", canonicalJson(saved.header), [canonicalJson(saved.entries)]);
  return { header: parsed.header, entries: new Map(parsed.shards.flat().map((entry) => [entry.id, entry])) };
}
