// The directory back end keeps objects as files in a folder, so that fleetwright can be tried without a cluster.

import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { ApiError, messageOf, OperationalError } from "../../lib/errors.ts";
import { watchFolder } from "../../lib/io/file-watch.ts";
import { canonicalJson, sameJson } from "../../lib/json.ts";
import { fieldsOf } from "../../lib/kube/managed-fields.ts";
import {
  FIELD_MANAGER,
  idOf,
  type KubeObject,
  kindDefinedBy,
  kindOf,
  NAMESPACE,
  parseId,
  withMetadata,
} from "../../lib/kube/object.ts";
import {
  type Backend,
  type OnLiveChange,
  presentObject,
  type ServedKinds,
  staleWrite,
  withoutPreconditions,
} from "../../model/backend.ts";
import { type Inventory, parseInventory } from "../../model/inventory.ts";
import { merge } from "./merge.ts";
import { DRAFT_SUFFIX, METADATA_FOLDER, openObjectStore, readIfExists, writeAtomically } from "./store.ts";

type StopWatching = () => Promise<void>;

/** A folder has no discovery, so it cannot tell anything about a kind. */
const served: ServedKinds = () => undefined;

/** This back end has no controllers, defaults or admission. With `onChange`, it watches the folder. */
export function openDirectoryBackend(folder: string, onChange?: OnLiveChange): Backend {
  const store = openObjectStore(folder);
  const inventoryFile = join(folder, METADATA_FOLDER, "inventory");
  /** This is the text of the inventory file as we last read or wrote it. */
  let knownInventoryText: string | undefined;
  let watcher: Promise<StopWatching> | undefined;

  /** A file system error becomes an OperationalError, like the error of a cluster that cannot be reached. */
  async function wrapFileErrors<Result>(work: () => Result): Promise<Result> {
    try {
      return work();
    } catch (cause) {
      if (cause instanceof ApiError || cause instanceof OperationalError) throw cause;
      throw new OperationalError(`Cannot use the directory ${folder}: ${messageOf(cause)}.`, { cause });
    }
  }

  /** Returns the live object. It throws if the `uid` differs or, with `exact`, if the `resourceVersion` does. */
  function checkPreconditions(object: KubeObject, exact: boolean): KubeObject | undefined {
    const observed = store.read(idOf(object));
    if (observed.state === "unknown") throw staleWrite();
    const live = presentObject(observed);
    if (live?.metadata.uid !== object.metadata.uid) throw staleWrite();
    if (exact && live?.metadata.resourceVersion !== object.metadata.resourceVersion) throw staleWrite();
    return live;
  }

  function dryRun(object: KubeObject): KubeObject {
    const exact = object.metadata.resourceVersion !== undefined;
    const live = checkPreconditions(object, exact);
    const desired = withoutPreconditions(object);
    const owned = live?.metadata.managedFields?.[0]?.fieldsV1;
    const merged = merge(live, owned, desired) as KubeObject;
    const managedFields = [{ manager: FIELD_MANAGER, fieldsV1: fieldsOf(desired) }];
    const uid = live?.metadata.uid ?? randomUUID();
    return withMetadata(merged, { uid, managedFields, ...nextGeneration(live, merged) });
  }

  function apply(object: KubeObject): KubeObject {
    const merged = dryRun(object);
    store.write(merged);
    // The object is read back, because its resourceVersion is the hash of the file.
    return presentObject(store.read(idOf(object))) ?? merged;
  }

  function remove(live: KubeObject, exact: boolean): void {
    const id = idOf(live);
    if (store.read(id).state !== "absent") checkPreconditions(live, exact);
    store.remove(id);
  }

  /** A file that does not hold a valid object is left out. */
  function readObjects(ids: readonly string[]): KubeObject[] {
    return ids.map((id) => presentObject(store.read(id))).filter((object) => object !== undefined);
  }

  function contents(container: KubeObject): KubeObject[] {
    if (kindOf(container) !== NAMESPACE) return readObjects(store.ids(kindDefinedBy(container)));
    return readObjects(store.ids().filter((id) => parseId(id).namespace === container.metadata.name));
  }

  /** The file has two lines of JSON: the header, and the list of entries. */
  function loadInventory(): Inventory | undefined {
    knownInventoryText = readIfExists(inventoryFile);
    if (knownInventoryText === undefined) return undefined;
    const [headerLine, entriesLine = ""] = knownInventoryText.split("\n");
    const { header, shards } = parseInventory(inventoryFile, headerLine, [entriesLine]);
    return { header, entries: new Map(shards.flat().map((entry) => [entry.id, entry])) };
  }

  function saveInventory({ header, entries }: Inventory): void {
    if (readIfExists(inventoryFile) !== knownInventoryText) throw new ApiError(409, "someone else has just changed it");
    knownInventoryText = `${canonicalJson(header)}\n${canonicalJson([...entries.values()])}\n`;
    writeAtomically(inventoryFile, knownInventoryText);
  }

  return {
    address: folder,
    async connect() {
      if (onChange && !watcher) {
        await wrapFileErrors(() => mkdirSync(folder, { recursive: true }));
        watcher = watchFolder(folder, { onChange: () => onChange(), onError: () => onChange(), ignores: isInternal });
      }
      await watcher;
      return served;
    },
    observe: async () => ({
      get: store.read,
      list: (kind) => readObjects(store.ids(kind)),
      kinds: store.kinds,
      served,
    }),
    read: (id) => wrapFileErrors(() => presentObject(store.read(id))),
    dryRun: (object) => wrapFileErrors(() => dryRun(object)),
    apply: (object) => wrapFileErrors(() => apply(object)),
    remove: (live, exact) => wrapFileErrors(() => remove(live, exact)),
    contents: (container) => wrapFileErrors(() => contents(container)),
    whoChanged: () => "file-edit",
    loadInventory: () => wrapFileErrors(loadInventory),
    saveInventory: (inventory) => wrapFileErrors(() => saveInventory(inventory)),
    async close() {
      const stopWatching = await watcher;
      await stopWatching?.();
    },
  };
}

/** Whoever plays a controller gives an object a generation. Without that, it would look ready just after a change. */
function nextGeneration(live: KubeObject | undefined, next: KubeObject): { generation?: number } {
  const generation = live?.metadata.generation;
  return generation === undefined || sameJson(live?.spec, next.spec) ? {} : { generation: generation + 1 };
}

function isInternal(path: string): boolean {
  return path.endsWith(METADATA_FOLDER) || path.endsWith(DRAFT_SUFFIX);
}
