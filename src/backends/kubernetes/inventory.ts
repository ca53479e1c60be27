import pMap from "p-map";
import { ApiError, ifFound, orApiError } from "../../lib/errors.ts";
import { canonicalJson, stringAt } from "../../lib/json.ts";
import { FIELD_MANAGER, type KubeObject, SYSTEM_NAMESPACE } from "../../lib/kube/object.ts";
import type { Backend } from "../../model/backend.ts";
import { type Entry, type Inventory, parseInventory } from "../../model/inventory.ts";
import type { ApiClient } from "./client.ts";
import { list } from "./list.ts";

// The inventory is the ConfigMap `inventory` for the header, and `inventory-1`, `inventory-2`... for the entries.

const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
const CONFIG_MAPS = `/api/v1/namespaces/${SYSTEM_NAMESPACE}/configmaps`;
const HEADER = "inventory";
const LABEL = "fleetwright.dev/inventory";
/** Even with the longest names, this many stay below a ConfigMap's 1 MiB. */
const ENTRIES_PER_SHARD = 500;
const WRITES_AT_ONCE = 8;

interface Part {
  name: string;
  /** Undefined until it is created. */
  resourceVersion: string | undefined;
}

interface Shard extends Part {
  entries: readonly Entry[];
}

interface Stored {
  header: Part;
  shards: Shard[];
  inventory: Inventory | undefined;
}

export function createInventoryStore(
  client: ApiClient,
): Pick<Backend, "loadInventory" | "saveInventory"> & { forget(): void } {
  let stored: Stored | undefined;

  async function load(signal: AbortSignal): Promise<Stored> {
    const header = await ifFound(client.call<KubeObject>({ path: `${CONFIG_MAPS}/${HEADER}` }, signal));
    // Every save changes the header, so one request tells whether our copy is still good.
    if (stored && header && stored.header.resourceVersion === header.metadata.resourceVersion) return stored;
    const { objects } = await list(
      client,
      { type: CONFIG_MAP, path: CONFIG_MAPS, labelSelector: `${LABEL}=entries` },
      signal,
    );
    const texts = objects.map((shard) => stringAt(shard, "data", "entries") ?? "");
    const parsed = header && parseInventory(`namespace ${SYSTEM_NAMESPACE}`, stringAt(header, "data", "header"), texts);
    // Shards without a header are written over: nobody knows whose they are.
    const shards = objects.map(({ metadata: { name, resourceVersion } }, index) => ({
      name,
      resourceVersion,
      entries: parsed?.shards[index] ?? [],
    }));
    const entries = new Map(parsed?.shards.flat().map((entry) => [entry.id, entry]));
    return {
      header: { name: HEADER, resourceVersion: header?.metadata.resourceVersion },
      shards,
      inventory: parsed && { header: parsed.header, entries },
    };
  }

  async function write(
    { name, resourceVersion }: Part,
    data: Record<string, string>,
    signal: AbortSignal,
  ): Promise<Part> {
    const labels = { [LABEL]: name === HEADER ? "header" : "entries" };
    const body = { ...CONFIG_MAP, metadata: { name, labels, ...(resourceVersion && { resourceVersion }) }, data };
    const path = `${CONFIG_MAPS}${resourceVersion ? `/${name}` : ""}?fieldManager=${FIELD_MANAGER}`;
    const written = await client.call<KubeObject>({ method: resourceVersion ? "PUT" : "POST", path, body }, signal);
    return { name, resourceVersion: written.metadata.resourceVersion };
  }

  async function save(before: Stored, inventory: Inventory, signal: AbortSignal): Promise<Stored> {
    const writeHeader = (part: Part) =>
      write(part, { header: canonicalJson(inventory.header), saved: new Date().toISOString() }, signal);
    const isFirst = !before.inventory;
    if (isFirst) await ensureNamespace(client, signal);
    const writeShard = async (shard: Shard) => {
      if (!isFirst && before.shards.includes(shard)) return shard;
      return {
        ...shard,
        ...(await write(shard, { entries: `[${shard.entries.map(canonicalJson).join(",\n")}]` }, signal)),
      };
    };
    // A first header claims the cluster, so it goes before the entries. Later ones name a commit that the entries must be ready for.
    const claimed = isFirst && before.shards.length === 0 ? await writeHeader(before.header) : undefined;
    const shards = await pMap(distribute(before.shards, inventory.entries), writeShard, {
      concurrency: WRITES_AT_ONCE,
    });
    return { header: claimed ?? (await writeHeader(before.header)), shards, inventory };
  }

  return {
    async loadInventory(signal) {
      stored = await load(signal);
      return stored.inventory;
    },
    async saveInventory(inventory, signal) {
      const before = stored ?? (await load(signal));
      stored = undefined;
      stored = await save(before, inventory, signal);
    },
    forget() {
      stored = undefined;
    },
  };
}

export async function ensureNamespace(client: ApiClient, signal: AbortSignal): Promise<void> {
  if (await ifFound(client.call({ path: `/api/v1/namespaces/${SYSTEM_NAMESPACE}` }, signal))) return;
  const body = { apiVersion: "v1", kind: "Namespace", metadata: { name: SYSTEM_NAMESPACE } };
  const made = await orApiError(client.call({ method: "POST", path: "/api/v1/namespaces", body }, signal));
  if (made instanceof ApiError && made.status !== 409) throw made;
}

/** An entry stays in its shard, so that a crash between two writes cannot lose it. Unchanged shards keep their identity. */
function distribute(shards: readonly Shard[], entries: Inventory["entries"]): Shard[] {
  const placed = new Set(shards.flatMap((shard) => shard.entries.map(({ id }) => id)));
  const unplaced = [...entries.values()].filter(({ id }) => !placed.has(id));
  const result = shards.map((shard) => {
    const kept = shard.entries.flatMap(({ id }) => entries.get(id) ?? []);
    const now = [...kept, ...unplaced.splice(0, ENTRIES_PER_SHARD - kept.length)];
    const isSame = now.length === shard.entries.length && now.every((entry, index) => entry === shard.entries[index]);
    return isSame ? shard : { ...shard, entries: now };
  });
  for (let number = 1; unplaced.length > 0; number++) {
    const name = `${HEADER}-${number}`;
    if (shards.some((shard) => shard.name === name)) continue;
    result.push({ name, resourceVersion: undefined, entries: unplaced.splice(0, ENTRIES_PER_SHARD) });
  }
  return result;
}
