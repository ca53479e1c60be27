// The Tanzu Mission Control (TMC) back end manages clusters through TMC's REST API, as if they were Kubernetes objects.

import pMap from "p-map";
import { ApiError, orApiError } from "../../lib/errors.ts";
import { type Json, sameJson, stringAt } from "../../lib/json.ts";
import { FIELD_MANAGER, idOf, type KubeObject, kindOfId, withMetadata } from "../../lib/kube/object.ts";
import { formatTime } from "../../lib/time.ts";
import type { Backend, Observed, OnLiveChange, ServedKinds } from "../../model/backend.ts";
import { presentObject, staleWrite, withoutPreconditions } from "../../model/backend.ts";
import { createTmcClient, type TmcAccess } from "./client.ts";
import { TMC_CLASS, TMC_CLUSTER, TMC_VERSION } from "./objects.ts";
import { asReturned, overlayCluster } from "./overlay.ts";
import { clusterPath, type LiveResource, type ReadOptions, readClass, readCluster } from "./reading.ts";
import { createRecords, type LastWrite, lastWriteOf, partsOf } from "./records.ts";
import { isDeleting } from "./shapes.ts";
import { createCluster, updateCluster } from "./writing.ts";

export interface TmcOptions {
  access: TmcAccess;
  /** The target's name. Several targets may share one Mission Control. */
  name: string;
  /** Mission Control has no watch. If this is given, it is called every `pollMs`, and all clusters are read again. */
  onChange: OnLiveChange | undefined;
  pollMs: number;
}

const READS_AT_ONCE = 8;

const served: ServedKinds = (kind) => {
  if (kind !== TMC_CLUSTER && kind !== TMC_CLASS) return undefined;
  return { namespaced: true, hasStatus: true, apiVersions: [TMC_VERSION] };
};

/** Returns the back end. It signs in when it sends its first request. */
export function openTmcBackend({ access, name, onChange, pollMs }: TmcOptions): Backend {
  const client = createTmcClient(access);
  const { lastWrites, loadInventory, saveInventory, carried } = createRecords();
  /** This holds the result of the last read of each object, by id. */
  const cache = new Map<string, Observed>();
  let isCacheOutdated = false;
  let pollTimer: NodeJS.Timeout | undefined;
  if (onChange) {
    pollTimer = setInterval(() => {
      isCacheOutdated = true;
      onChange();
    }, pollMs);
  }

  function cachedObject(id: string): KubeObject | undefined {
    const observed = cache.get(id);
    return observed ? presentObject(observed) : undefined;
  }

  function needsRead(id: string): boolean {
    const observed = cache.get(id);
    const isKnown = observed !== undefined && observed.state !== "unknown";
    return !isKnown && served(kindOfId(id)) !== undefined;
  }

  /** Reads one object and updates the cache. If the read fails, the cache no longer has the object. */
  async function read(id: string, options: ReadOptions, signal: AbortSignal): Promise<LiveResource | undefined> {
    cache.delete(id);
    const isClass = kindOfId(id) === TMC_CLASS;
    const live = isClass ? await readClass(client, id, signal) : await readCluster(client, id, options, signal);
    if (live) {
      cache.set(id, { state: "present", object: withServerMetadata(live, lastWrites.get(id)) });
    } else {
      cache.set(id, { state: "absent" });
    }
    return live;
  }

  async function readOrMarkUnknown(id: string, signal: AbortSignal): Promise<void> {
    const result = await orApiError(read(id, { early: false }, signal));
    if (result instanceof ApiError) cache.set(id, { state: "unknown", cause: result.message });
  }

  /**
   * Reads the cluster again, and rejects if it differs from the one that the plan was made for.
   * Each write starts with this, because the API's only precondition is the version of a cluster.
   */
  async function readUnchanged(
    id: string,
    planned: KubeObject | undefined,
    signal: AbortSignal,
  ): Promise<LiveResource | undefined> {
    const live = await read(id, { early: true }, signal);
    if (!sameJson(comparedFields(live?.object), comparedFields(planned))) throw staleWrite();
    return live;
  }

  return {
    address: `${access.endpoint.origin} (target ${name})`,
    loadInventory,
    saveInventory,
    carried,

    async connect(refresh) {
      client.forgetFailedSignIn();
      if (refresh || isCacheOutdated) cache.clear();
      isCacheOutdated = false;
      return served;
    },

    async observe(_types, signal, ids) {
      const unread = [...new Set(ids())].filter(needsRead);
      await pMap(unread, (id) => readOrMarkUnknown(id, signal), { concurrency: READS_AT_ONCE });
      return {
        get: (id) => cache.get(id) ?? { state: "unknown", cause: "it was not read" },
        list: (kind) => [...cache.keys()].filter((id) => kindOfId(id) === kind).flatMap((id) => cachedObject(id) ?? []),
        kinds: () => [TMC_CLUSTER],
        served,
      };
    },

    async dryRun(object) {
      const id = idOf(object);
      const live = cachedObject(id);
      if (!live) throw staleWrite();
      const desired = withoutPreconditions(object);
      const predicted = overlayCluster(live, lastWrites.get(id)?.fields, asReturned(live, desired));
      return withManagedFields(predicted, lastWriteOf(desired));
    },

    async apply(object, signal) {
      const id = idOf(object);
      const desired = withoutPreconditions(object);
      const live = await readUnchanged(id, cachedObject(id), signal);
      const write = { client, desired, lastWrite: lastWrites.get(id), signal };
      // If the write fails halfway, the cached object is out of date.
      cache.delete(id);
      if (live) {
        await updateCluster(write, live);
      } else {
        await createCluster(write);
      }
      lastWrites.set(id, lastWriteOf(desired));
      await read(id, { early: true }, signal);
      const applied = cachedObject(id);
      if (!applied) throw staleWrite();
      return applied;
    },

    async remove(live, _exact, signal) {
      const id = idOf(live);
      await readUnchanged(id, live, signal);
      // With force, Mission Control would forget the cluster and leave its machines running.
      await client.remove(`${clusterPath(id)}?force=false`, signal);
      const lastWrite = lastWrites.get(id) ?? lastWriteOf(live);
      lastWrites.set(id, { ...lastWrite, deleted: formatTime(new Date()) });
      await read(id, { early: true }, signal);
    },

    contents: async () => [],
    whoChanged: () => undefined,
    close: async () => clearInterval(pollTimer),
  };
}

/** Returns what must not change between the plan and the write: the cluster's identity, and what we write of it. */
function comparedFields(object: KubeObject | undefined): Json | undefined {
  return object ? [object.metadata.uid ?? "", partsOf(object)] : undefined;
}

/** Adds the metadata that a Kubernetes API server would keep: `deletionTimestamp` and `managedFields`. */
function withServerMetadata({ object, meta }: LiveResource, lastWrite: LastWrite | undefined): KubeObject {
  if (!isDeleting(object)) return withManagedFields(object, lastWrite);
  const deletionTimestamp = lastWrite?.deleted ?? stringAt(meta, "updateTime") ?? "an unknown time";
  return withManagedFields(withMetadata(object, { deletionTimestamp }), lastWrite);
}

function withManagedFields(object: KubeObject, lastWrite: LastWrite | undefined): KubeObject {
  const { time = "", fields = {}, sent = {} } = lastWrite ?? {};
  return withMetadata(object, { managedFields: [{ manager: FIELD_MANAGER, time, fieldsV1: { fields, sent } }] });
}
