import pMap from "p-map";
import { ApiError, orApiError } from "../../lib/errors.ts";
import { sameJson, stringAt } from "../../lib/json.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { FIELD_MANAGER, idOf, kindOfId, withMetadata } from "../../lib/kube/object.ts";
import { formatTime } from "../../lib/time.ts";
import type { Backend, Observed, OnLiveChange, ServedKinds } from "../../model/backend.ts";
import { presentObject, staleWrite, withoutPreconditions } from "../../model/backend.ts";
import type { TmcAccess } from "./client.ts";
import { createTmcClient } from "./client.ts";
import { TMC_CLASS, TMC_CLUSTER, TMC_VERSION } from "./objects.ts";
import { asReturned, overlayCluster } from "./overlay.ts";
import type { Reading } from "./reading.ts";
import { clusterPath, readClass, readCluster } from "./reading.ts";
import type { LastWrite } from "./records.ts";
import { createRecords, partsOf, recordOf } from "./records.ts";
import { isLeaving } from "./shapes.ts";
import { createCluster, updateCluster } from "./writing.ts";

export interface TmcOptions {
  access: TmcAccess;
  /** The target's name. Several targets may share one Mission Control. */
  name: string;
  /** With it, every cluster is read again each `pollMs`. */
  onChange: OnLiveChange | undefined;
  pollMs: number;
}

const READS_AT_ONCE = 8;

const served: ServedKinds = (kind) =>
  kind === TMC_CLUSTER || kind === TMC_CLASS
    ? { namespaced: true, hasStatus: true, apiVersions: [TMC_VERSION] }
    : undefined;

/** Tanzu Mission Control's REST API. */
export function openTmcBackend({ access, name, onChange, pollMs }: TmcOptions): Backend {
  const client = createTmcClient(access);
  const { byCluster, ...records } = createRecords();
  const seen = new Map<string, Observed>();
  const lastSeen = (id: string) => presentObject(seen.get(id) ?? { state: "absent" });
  let outdated = false;
  const polling =
    onChange &&
    setInterval(() => {
      outdated = true;
      onChange();
    }, pollMs);

  function withRecord(object: KubeObject, record: LastWrite | undefined): KubeObject {
    const { time = "", fields = {}, sent = {} } = record ?? {};
    return withMetadata(object, { managedFields: [{ manager: FIELD_MANAGER, time, fieldsV1: { fields, sent } }] });
  }

  async function read(id: string, early: boolean, signal: AbortSignal): Promise<Reading | undefined> {
    seen.delete(id);
    const reading = await (kindOfId(id) === TMC_CLASS
      ? readClass(client, id, signal)
      : readCluster(client, id, early, signal));
    seen.set(id, reading ? { state: "present", object: describe(reading, byCluster.get(id)) } : { state: "absent" });
    return reading;
  }

  function describe({ object, meta }: Reading, record: LastWrite | undefined): KubeObject {
    const since = record?.deleted ?? stringAt(meta, "updateTime") ?? "an unknown time";
    return withRecord(isLeaving(object) ? withMetadata(object, { deletionTimestamp: since }) : object, record);
  }

  /** The API has no preconditions but a cluster's version, so each write starts with a fresh look. */
  async function confirmed(
    id: string,
    planned: KubeObject | undefined,
    signal: AbortSignal,
  ): Promise<Reading | undefined> {
    const reading = await read(id, true, signal);
    const essence = (object: KubeObject | undefined) => object && [object.metadata.uid ?? "", partsOf(object)];
    if (!sameJson(essence(reading?.object), essence(planned))) throw staleWrite();
    return reading;
  }

  return {
    address: `${access.endpoint.origin} (target ${name})`,
    ...records,
    async connect(refresh) {
      if (refresh || outdated) seen.clear();
      outdated = false;
      return served;
    },
    async observe(_types, signal, ids) {
      const unread = [...new Set(ids())].filter(
        (id) => (seen.get(id)?.state ?? "unknown") === "unknown" && served(kindOfId(id)),
      );
      await pMap(
        unread,
        async (id) => {
          const result = await orApiError(read(id, false, signal));
          if (result instanceof ApiError) seen.set(id, { state: "unknown", cause: result.message });
        },
        { concurrency: READS_AT_ONCE },
      );
      return { get: (id) => seen.get(id) ?? { state: "unknown", cause: "it was not read" }, list: () => [], served };
    },
    async dryRun(object) {
      const id = idOf(object);
      const [live, desired] = [lastSeen(id), withoutPreconditions(object)];
      if (!live) throw staleWrite();
      return withRecord(overlayCluster(live, byCluster.get(id)?.fields, asReturned(live, desired)), recordOf(desired));
    },
    async apply(object, signal) {
      const id = idOf(object);
      const desired = withoutPreconditions(object);
      const live = await confirmed(id, lastSeen(id), signal);
      const writing = { client, desired, last: byCluster.get(id), signal };
      seen.delete(id);
      await (live ? updateCluster(writing, live) : createCluster(writing));
      byCluster.set(id, recordOf(desired));
      await read(id, true, signal);
      return lastSeen(id) ?? Promise.reject(staleWrite());
    },
    async remove(live, _exact, signal) {
      const id = idOf(live);
      await confirmed(id, live, signal);
      // With force, the record would go and the machines stay.
      await client.remove(`${clusterPath(id)}?force=false`, signal);
      byCluster.set(id, {
        ...(byCluster.get(id) ?? recordOf(live)),
        deleted: formatTime(new Date()),
      });
      await read(id, true, signal);
    },
    contents: async () => [],
    whoChanged: () => undefined,
    close: async () => clearInterval(polling),
  };
}
