import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, messageOf } from "../../lib/errors.ts";
import { backoff } from "../../lib/io/deadline.ts";
import type { Json } from "../../lib/json.ts";
import { idOf, type KubeObject } from "../../lib/kube/object.ts";
import type { ObservedType, OnLiveChange } from "../../model/backend.ts";
import type { ApiClient } from "./client.ts";
import { pathOf, type Resource } from "./discovery.ts";
import { list } from "./list.ts";
import { refusalFrom } from "./refusal.ts";

export type Scope = Pick<ObservedType, "fieldSelector" | "namespace">;

/** The objects of one resource within a scope: one paged LIST, then a watch. */
export interface Informer {
  objects: ReadonlyMap<string, KubeObject>;
  scope: Scope;
  /** Its watch has failed, so it must be listed again before it is trusted. */
  broken: boolean;
  /** Why we may not watch it. */
  denied: string | undefined;
  /** Takes in what a request of ours returned; undefined if the object is gone. */
  note(id: string, object: KubeObject | undefined): void;
  stop(): void;
}

export interface WatchOptions {
  onChange: OnLiveChange;
  /** The server ends each watch after this time. One that stays silent for half as long again is dead. */
  seconds: number;
}

type WatchEvent = { type: string; object: KubeObject };

const FAILURES_TO_GIVE_UP = 2;
/** A watch that has lasted this long was not denied. */
const DENIAL_MS = 3000;

export async function openInformer(
  client: ApiClient,
  { resource, scope, denied }: { resource: Resource } & Pick<Informer, "scope" | "denied">,
  watching: WatchOptions | undefined,
  signal: AbortSignal,
): Promise<Informer> {
  const [path, { fieldSelector }] = [pathOf(resource, scope), scope];
  const listing = await list(client, { type: resource, path, fieldSelector }, signal);
  const objects = new Map(listing.objects.map((object) => [idOf(object), object]));
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  let { resourceVersion } = listing;

  const mirror: Informer = {
    objects,
    scope,
    broken: false,
    denied,
    note(id, object) {
      if (!object) objects.delete(id);
      else if (isNewer(object, objects.get(id))) objects.set(id, object);
    },
    stop: () => stopping.abort(),
  };

  function receive({ type, object }: WatchEvent, onChange: OnLiveChange): void {
    if (type === "ERROR") throw refusalFrom(Number(object.code), object as Json);
    resourceVersion = object.metadata.resourceVersion ?? resourceVersion;
    if (type === "BOOKMARK") return;
    const id = idOf(object);
    const known = objects.get(id);
    // An event may lag behind the answer to a later request of ours.
    const applies = type === "DELETED" ? known !== undefined && !isNewer(known, object) : isNewer(object, known);
    if (!applies) return;
    mirror.note(id, type === "DELETED" ? undefined : object);
    onChange(id);
  }

  async function watchOnce({ onChange, seconds }: WatchOptions): Promise<void> {
    const query = new URLSearchParams({
      watch: "1",
      allowWatchBookmarks: "true",
      resourceVersion,
      timeoutSeconds: String(seconds),
      ...(fieldSelector && { fieldSelector }),
    });
    const request = { path: `${path}?${query}`, timeoutMs: seconds * 1500 };
    for await (const event of client.stream(request, stopping.signal)) receive(event as WatchEvent, onChange);
  }

  /** How many failures a watch's end counts as. A 410 says that the server has forgotten where we were. */
  function weigh(error: unknown): number {
    const status = error instanceof ApiError ? error.status : undefined;
    if (status === 403) mirror.denied = messageOf(error);
    return status === 403 || status === 410 ? FAILURES_TO_GIVE_UP : 1;
  }

  async function watch(options: WatchOptions): Promise<void> {
    const granted =
      denied &&
      setTimeout(() => {
        mirror.denied = undefined;
        options.onChange();
      }, DENIAL_MS).unref();
    for (let failures = 0; failures < FAILURES_TO_GIVE_UP && !stopping.signal.aborted; ) {
      failures = await watchOnce(options).then(
        () => 0,
        (error) => failures + weigh(error),
      );
      await sleep(backoff(failures + 1, 100, 1000), undefined, { ref: false });
    }
    clearTimeout(granted);
    if (stopping.signal.aborted) return;
    mirror.broken = true;
    // A denial that is known is tried again with backoff, like any failure.
    if (!denied || !mirror.denied) options.onChange();
  }

  if (watching) void watch(watching);
  return mirror;
}

function isNewer(object: KubeObject, than: KubeObject | undefined): boolean {
  const [a = "", b = ""] = [object.metadata.resourceVersion, than?.metadata.resourceVersion];
  // An aggregated API may use versions that are not numbers.
  return /^\d+$/.test(a) && /^\d+$/.test(b) ? BigInt(a) > BigInt(b) : a !== b || !than;
}
