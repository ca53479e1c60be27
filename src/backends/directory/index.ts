import { randomUUID } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { ApiError, messageOf, OperationalError } from "../../lib/errors.ts";
import { watchFolder } from "../../lib/io/file-watch.ts";
import { canonicalJson } from "../../lib/json.ts";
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
  staleWrite,
  withoutPreconditions,
} from "../../model/backend.ts";
import { parseInventory } from "../../model/inventory.ts";
import { fieldsOf, merge } from "./merge.ts";
import { OWN_FOLDER, openObjectStore, readIfThere, writeAtomically } from "./store.ts";

/** The embedded target: a folder in place of a cluster. It has no controllers, defaults or admission. */
export function openDirectoryBackend(folder: string, onChange?: OnLiveChange): Backend {
  const store = openObjectStore(folder);
  const inventoryFile = join(folder, OWN_FOLDER, "inventory");
  const served = () => undefined;
  let loaded: string | undefined;
  let watching: Promise<() => Promise<void>> | undefined;

  /** File errors become OperationalErrors, as a cluster that cannot be reached would cause. */
  async function guarded<Result>(work: () => Result): Promise<Result> {
    try {
      return work();
    } catch (cause) {
      if (cause instanceof ApiError || cause instanceof OperationalError) throw cause;
      throw new OperationalError(`Cannot use the directory ${folder}: ${messageOf(cause)}.`, { cause });
    }
  }

  function current(object: KubeObject, exact: boolean): KubeObject | undefined {
    const observed = store.read(idOf(object));
    const live = presentObject(observed);
    const { uid, resourceVersion } = object.metadata;
    if (
      observed.state === "unknown" ||
      live?.metadata.uid !== uid ||
      (exact && live?.metadata.resourceVersion !== resourceVersion)
    ) {
      throw staleWrite();
    }
    return live;
  }

  function predict(object: KubeObject): KubeObject {
    const live = current(object, object.metadata.resourceVersion !== undefined);
    const desired = withoutPreconditions(object);
    const merged = merge(live, live?.metadata.managedFields?.[0]?.fieldsV1, desired) as KubeObject;
    const managedFields = [{ manager: FIELD_MANAGER, fieldsV1: fieldsOf(desired) }];
    return withMetadata(merged, { uid: live?.metadata.uid ?? randomUUID(), managedFields });
  }

  const objects = (ids: readonly string[]) => ids.flatMap((id) => presentObject(store.read(id)) ?? []);

  return {
    address: folder,
    async connect() {
      if (onChange && !watching) {
        await guarded(() => mkdirSync(folder, { recursive: true }));
        const ignores = (path: string) => path.endsWith(OWN_FOLDER) || path.endsWith(".draft");
        watching = watchFolder(folder, { onChange: () => onChange(), onError: () => onChange(), ignores });
      }
      await watching;
      return served;
    },
    observe: async () => ({ get: store.read, list: (kind) => objects(store.ids(kind)), served }),
    dryRun: (object) => guarded(() => predict(object)),
    apply: (object) =>
      guarded(() => {
        const merged = predict(object);
        store.write(merged);
        return presentObject(store.read(idOf(object))) ?? merged;
      }),
    remove: (live, exact) =>
      guarded(() => {
        if (store.read(idOf(live)).state !== "absent") current(live, exact);
        store.erase(idOf(live));
      }),
    contents: (container) =>
      guarded(() => {
        if (kindOf(container) === NAMESPACE)
          return objects(store.ids().filter((id) => parseId(id).namespace === container.metadata.name));
        return objects(store.ids(kindDefinedBy(container)));
      }),
    whoChanged: () => "file-edit",
    loadInventory: () =>
      guarded(() => {
        loaded = readIfThere(inventoryFile);
        if (loaded === undefined) return undefined;
        const [header, entries = ""] = loaded.split("\n");
        const parsed = parseInventory(inventoryFile, header, [entries]);
        return { header: parsed.header, entries: new Map(parsed.shards.flat().map((entry) => [entry.id, entry])) };
      }),
    saveInventory: ({ header, entries }) =>
      guarded(() => {
        if (readIfThere(inventoryFile) !== loaded) throw new ApiError(409, "someone else has just changed it");
        loaded = `${canonicalJson(header)}\n${canonicalJson([...entries.values()])}\n`;
        writeAtomically(inventoryFile, loaded);
      }),
    close: async () => (await watching)?.(),
  };
}
