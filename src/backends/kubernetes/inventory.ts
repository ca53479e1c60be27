// Stores the inventory in ConfigMaps: `inventory` holds the header, and `inventory-1` and so on hold the entries.

import pMap from "p-map";
import { changedKeys } from "../../lib/edited-map.ts";
import { ifFound } from "../../lib/errors.ts";
import { canonicalJson, stringAt } from "../../lib/json.ts";
import { FIELD_MANAGER, type KubeObject, type ObjectMeta, parseId, SYSTEM_NAMESPACE } from "../../lib/kube/object.ts";
import { type Entry, type Inventory, parseInventory } from "../../model/inventory.ts";
import { type ApiClient, callForObject, type Request } from "./client.ts";
import { list } from "./list.ts";
import { ensureSystemNamespace } from "./system-namespace.ts";

const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
const CONFIG_MAPS_PATH = `/api/v1/namespaces/${SYSTEM_NAMESPACE}/configmaps`;
const HEADER_NAME = "inventory";
const LABEL = "fleetwright.dev/inventory";
/** This many entries fit in the 1 MiB of a ConfigMap, even with the longest names. */
const ENTRIES_PER_SHARD = 500;
/** Far more than any target needs. It only keeps a damaged count from being believed. */
const MOST_SHARDS = 10_000;
const WRITES_AT_ONCE = 8;

export interface InventoryStore {
  load(signal: AbortSignal): Promise<Inventory | undefined>;
  /** Rejects if a ConfigMap that it writes has changed since it was loaded. */
  save(inventory: Inventory, signal: AbortSignal): Promise<void>;
  /** Makes the next call read all the ConfigMaps again. */
  clearCache(): void;
}

interface ConfigMapRef {
  name: string;
  /** This is undefined until the ConfigMap is created. */
  resourceVersion: string | undefined;
}

/** One of the ConfigMaps that hold entries. */
interface Shard extends ConfigMapRef {
  entries: readonly Entry[];
}

interface StoredInventory {
  header: ConfigMapRef;
  shards: Shard[];
  /** This is undefined if the cluster has no header. */
  inventory: Inventory | undefined;
}

export function createInventoryStore(client: ApiClient): InventoryStore {
  let cached: StoredInventory | undefined;

  async function read(signal: AbortSignal): Promise<StoredInventory> {
    const header = await ifFound(callForObject(client, { path: `${CONFIG_MAPS_PATH}/${HEADER_NAME}` }, signal));
    // Every save changes the header, so this one request tells whether our copy is still current.
    if (cached && header && cached.header.resourceVersion === header.metadata.resourceVersion) return cached;
    const request = { type: CONFIG_MAP, path: CONFIG_MAPS_PATH, labelSelector: `${LABEL}=entries` };
    const { objects } = await list(client, request, signal);
    return parseConfigMaps(header, objects);
  }

  return {
    async load(signal) {
      cached = await read(signal);
      return cached.inventory;
    },
    async save(inventory, signal) {
      const before = cached ?? (await read(signal));
      // If the write fails halfway, our copy no longer matches the cluster, so it must not be kept.
      cached = undefined;
      cached = await writeInventory(client, before, inventory, signal);
    },
    clearCache() {
      cached = undefined;
    },
  };
}

function parseConfigMaps(headerMap: KubeObject | undefined, shardMaps: readonly KubeObject[]): StoredInventory {
  const header = { name: HEADER_NAME, resourceVersion: headerMap?.metadata.resourceVersion };
  const refs = shardMaps.map(({ metadata }) => ({ name: metadata.name, resourceVersion: metadata.resourceVersion }));
  if (!headerMap) {
    // Without a header nobody knows whose the shards are. They count as empty, and the next save overwrites them.
    return { header, shards: refs.map((ref) => ({ ...ref, entries: [] })), inventory: undefined };
  }
  const headerText = stringAt(headerMap, "data", "header");
  const shardTexts = shardMaps.map((shard) => stringAt(shard, "data", "entries") ?? "");
  const parsed = parseInventory(`namespace ${SYSTEM_NAMESPACE}`, headerText, shardTexts);
  const shards = refs.map((ref, index) => ({ ...ref, entries: parsed.shards[index] ?? [] }));
  const entries = new Map(parsed.shards.flat().map((entry) => [entry.id, entry]));
  const missingParts = missingShards(headerMap, refs).map((name) => `${CONFIG_MAP.kind}/${SYSTEM_NAMESPACE}/${name}`);
  return {
    header,
    shards,
    inventory: { header: parsed.header, entries, ...(missingParts.length > 0 && { missingParts }) },
  };
}

/** The header counts the shards. If an older release wrote it without a count, only a gap in the numbers shows a loss. */
function missingShards(headerMap: KubeObject, shards: readonly ConfigMapRef[]): string[] {
  const numbers = shards.map(({ name }) => Number(name.slice(HEADER_NAME.length + 1)) || 0);
  const length = Math.max(Number(stringAt(headerMap, "data", "shards")) || 0, ...numbers);
  const names = new Set(shards.map(({ name }) => name));
  return Array.from({ length: Math.min(length, MOST_SHARDS) }, (_, index) => `${HEADER_NAME}-${index + 1}`).filter(
    (name) => !names.has(name),
  );
}

async function writeInventory(
  client: ApiClient,
  before: StoredInventory,
  inventory: Inventory,
  signal: AbortSignal,
): Promise<StoredInventory> {
  const isFirstSave = !before.inventory;

  function writeHeader(header: ConfigMapRef, shards: readonly Shard[]): Promise<ConfigMapRef> {
    const data = {
      header: canonicalJson(inventory.header),
      saved: new Date().toISOString(),
      shards: String(shards.length),
    };
    return writeConfigMap(client, header, data, signal);
  }

  async function writeShard(shard: Shard): Promise<Shard> {
    const isUnchanged = !isFirstSave && before.shards.includes(shard);
    if (isUnchanged) return shard;
    const data = { entries: `[${shard.entries.map(canonicalJson).join(",\n")}]` };
    const written = await writeConfigMap(client, shard, data, signal);
    return { ...shard, ...written };
  }

  if (isFirstSave) await ensureSystemNamespace(client, signal);
  // The first header claims the cluster for this target, so it is also written before the entries.
  const claim = isFirstSave && before.shards.length === 0 ? await writeHeader(before.header, []) : undefined;
  const missing = missingShardsOf(before);
  const shards = await pMap(
    assignToShards([...before.shards, ...missing], before.inventory?.entries ?? new Map(), inventory.entries),
    writeShard,
    {
      concurrency: WRITES_AT_ONCE,
    },
  );
  // The header names the commit that the entries are from, so the entries must be in place before it.
  const header = claim && shards.length === 0 ? claim : await writeHeader(claim ?? before.header, shards);
  return { header, shards, inventory: { header: inventory.header, entries: inventory.entries } };
}

/** A missing shard is created again even if it stays empty, so that it is reported only once. */
function missingShardsOf({ inventory }: StoredInventory): Shard[] {
  return (inventory?.missingParts ?? []).map((id) => ({
    name: parseId(id).name,
    resourceVersion: undefined,
    entries: [],
  }));
}

/** Updates the ConfigMap at its known resourceVersion, or creates it if it has none. */
async function writeConfigMap(
  client: ApiClient,
  { name, resourceVersion }: ConfigMapRef,
  data: Record<string, string>,
  signal: AbortSignal,
): Promise<ConfigMapRef> {
  const metadata: ObjectMeta = { name, labels: { [LABEL]: name === HEADER_NAME ? "header" : "entries" } };
  if (resourceVersion) metadata.resourceVersion = resourceVersion;
  const body = { ...CONFIG_MAP, metadata, data };
  const query = `fieldManager=${FIELD_MANAGER}`;
  const request: Request = resourceVersion
    ? { method: "PUT", path: `${CONFIG_MAPS_PATH}/${name}?${query}`, body }
    : { method: "POST", path: `${CONFIG_MAPS_PATH}?${query}`, body };
  const written = await callForObject(client, request, signal);
  return { name, resourceVersion: written.metadata.resourceVersion };
}

/**
 * An entry never moves to another shard, so that a crash between two writes cannot lose it. New entries fill the free
 * room first, and then new shards. A shard that does not change is returned as the same object.
 */
function assignToShards(
  shards: readonly Shard[],
  before: Inventory["entries"],
  entries: Inventory["entries"],
): Shard[] {
  const changedIds = changedKeys(before, entries);
  const outdated = new Set(changedIds.filter((id) => before.has(id)));
  const unassigned = changedIds.flatMap((id) => (before.has(id) ? [] : (entries.get(id) ?? [])));
  const result: Shard[] = [];

  for (const shard of shards) {
    const isCurrent = outdated.size === 0 || !shard.entries.some(({ id }) => outdated.has(id));
    const kept = isCurrent ? shard.entries : shard.entries.flatMap(({ id }) => entries.get(id) ?? []);
    const added = unassigned.splice(0, ENTRIES_PER_SHARD - kept.length);
    result.push(isCurrent && added.length === 0 ? shard : { ...shard, entries: [...kept, ...added] });
  }
  for (let number = 1; unassigned.length > 0; number++) {
    const name = `${HEADER_NAME}-${number}`;
    if (shards.some((shard) => shard.name === name)) continue;
    result.push({ name, resourceVersion: undefined, entries: unassigned.splice(0, ENTRIES_PER_SHARD) });
  }
  return result;
}
