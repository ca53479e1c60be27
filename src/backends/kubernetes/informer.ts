// Keeps a local copy of the objects of one resource: it lists them once, and then follows a watch.

import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { backoff } from "../../lib/backoff.ts";
import { ApiError, messageOf } from "../../lib/errors.ts";
import type { Json } from "../../lib/json.ts";
import { idOf, type KubeObject } from "../../lib/kube/object.ts";
import type { ObservedType, OnLiveChange } from "../../model/backend.ts";
import { apiErrorFrom } from "./api-error.ts";
import { readChosen } from "./chosen-objects.ts";
import type { ApiClient } from "./client.ts";
import { pathOf, type Resource } from "./discovery.ts";
import { list } from "./list.ts";

export type Scope = Pick<ObservedType, "fieldSelector" | "namespace" | "onlyIds">;

export interface Informer {
  /** The keys are object ids. */
  objects: ReadonlyMap<string, KubeObject>;
  /** The ids of the objects that exist, and that are not kept because `onlyIds` lacks them. */
  unread: ReadonlySet<string>;
  scope: Scope;
  /** Changes `onlyIds`, and reads the objects that it has gained. */
  choose(ids: NonNullable<Scope["onlyIds"]>, signal: AbortSignal): Promise<void>;
  /** A broken informer may have missed changes, for example because its watch failed. A new one must replace it. */
  broken: boolean;
  /** The server's reason, if it does not allow us to watch the resource. */
  denial: string | undefined;
  /** Stores what one of our own requests returned, unless a newer version is known. Undefined removes the object. */
  update(id: string, object: KubeObject | undefined): void;
  stop(): void;
}

export interface InformerOptions {
  resource: Resource;
  scope: Scope;
  /** The `denial` of the informer that this one replaces. It stays in force until a watch is seen to work. */
  earlierDenial: string | undefined;
  /** Hears of every object whose cached state changes after the list, whatever the cause. */
  onStored(id: string): void;
}

export interface WatchOptions {
  onChange: OnLiveChange;
  /** The server ends each watch after this time. We drop a watch that is silent for one and a half times as long. */
  seconds: number;
}

type WatchEvent = { type: string; object: KubeObject };

const FAILURES_TO_GIVE_UP = 2;
const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 1000;
/** The server denies a watch at once, so a watch that has lasted this long is allowed. */
const ALLOWED_AFTER_MS = 3000;
const WHOLE_NUMBER = /^\d+$/;

/** Resolves when the list is complete. With `watching`, the watch then runs in the background until `stop`. */
export async function openInformer(
  client: ApiClient,
  { resource, scope, earlierDenial, onStored }: InformerOptions,
  watching: WatchOptions | undefined,
  signal: AbortSignal,
): Promise<Informer> {
  const path = pathOf(resource, scope);
  const { fieldSelector } = scope;
  const unread = new Set<string>();
  function noteOnly(object: KubeObject): boolean {
    unread.add(idOf(object));
    return false;
  }
  const onlyNames = { metadataOnly: true, keeps: noteOnly };
  const listing = await list(client, { type: resource, path, fieldSelector, ...(scope.onlyIds && onlyNames) }, signal);
  const objects = new Map(listing.objects.map((object) => [idOf(object), object]));
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  let { resourceVersion } = listing;

  const informer: Informer = {
    objects,
    unread,
    scope,
    async choose(onlyIds, signal) {
      informer.scope = { ...scope, onlyIds };
      const chosen = new Set([...unread].filter((id) => onlyIds.has(id)));
      if (chosen.size === 0) return;
      const existing = [...unread, ...objects.keys()];
      for (const object of await readChosen(client, { resource, chosen, existing }, signal)) {
        // Otherwise the watch has brought a later state of it in the meantime.
        if (unread.has(idOf(object))) objects.set(idOf(object), object);
      }
      for (const id of chosen) {
        unread.delete(id);
        onStored(id);
      }
    },
    broken: false,
    denial: earlierDenial,
    update(id, object) {
      const cached = objects.get(id);
      unread.delete(id);
      onStored(id);
      if (!object) {
        objects.delete(id);
      } else if (isNewer(object, cached) || object.metadata.resourceVersion === cached?.metadata.resourceVersion) {
        // The same version may have come through a watch that is older than the schema, and so without a new field.
        objects.set(id, object);
      }
    },
    stop: () => stopping.abort(),
  };

  function handleEvent({ type, object }: WatchEvent, onChange: OnLiveChange): void {
    if (type === "ERROR") throw apiErrorFrom(Number(object.code), object as Json);
    resourceVersion = object.metadata.resourceVersion ?? resourceVersion;
    if (type === "BOOKMARK") return;

    const id = idOf(object);
    const isKept = objects.has(id) || (informer.scope.onlyIds?.has(id) ?? true);
    if (!isKept) {
      setUnread(id, type !== "DELETED");
      return;
    }
    setUnread(id, false);
    if (!store(id, { type, object })) return;
    onStored(id);
    onChange(id);
  }

  function setUnread(id: string, isUnread: boolean): void {
    if (isUnread === unread.has(id)) return;
    if (isUnread) unread.add(id);
    else unread.delete(id);
    onStored(id);
  }

  /** Tells whether the event was news. */
  function store(id: string, { type, object }: WatchEvent): boolean {
    const cached = objects.get(id);
    // An event may arrive after the response to a later request of ours. Such an event is out of date, and is ignored.
    if (type === "DELETED") {
      if (!cached || isNewer(cached, object)) return false;
      objects.delete(id);
    } else {
      if (!isNewer(object, cached)) return false;
      objects.set(id, object);
    }
    return true;
  }

  async function watchOnce({ onChange, seconds }: WatchOptions): Promise<void> {
    const query = new URLSearchParams({
      watch: "1",
      allowWatchBookmarks: "true",
      resourceVersion,
      timeoutSeconds: String(seconds),
    });
    if (fieldSelector) query.set("fieldSelector", fieldSelector);
    const request = { path: `${path}?${query}`, timeoutMs: seconds * 1500 };
    for await (const event of client.stream(request, stopping.signal)) {
      handleEvent(event as WatchEvent, onChange);
    }
  }

  /** Starts one watch after another, until the informer is stopped or too many fail in a row. */
  async function watchRepeatedly(options: WatchOptions): Promise<void> {
    let failures = 0;
    while (failures < FAILURES_TO_GIVE_UP && !stopping.signal.aborted) {
      try {
        await watchOnce(options);
        failures = 0;
      } catch (error) {
        if (hasStatus(error, 403)) informer.denial = messageOf(error);
        failures += failureWeight(error);
      }
      await sleep(backoff(failures + 1, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS), undefined, { ref: false });
    }
  }

  async function watch(options: WatchOptions): Promise<void> {
    function clearDenial(): void {
      informer.denial = undefined;
      options.onChange();
    }

    const denialTimer = earlierDenial ? setTimeout(clearDenial, ALLOWED_AFTER_MS).unref() : undefined;
    await watchRepeatedly(options);
    clearTimeout(denialTimer);
    if (stopping.signal.aborted) return;

    informer.broken = true;
    // A denial that is already known does not start a pass. It is retried with backoff, like any other failure.
    const isStillDenied = earlierDenial && informer.denial;
    if (!isStillDenied) options.onChange();
  }

  // The watch handles its own failures and outlives this call, so nothing awaits it.
  if (watching) void watch(watching);
  return informer;
}

function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiError && error.status === status;
}

/**
 * Returns how many failures an error counts as. A retry cannot help after a 403, or after a 410, which says that our
 * resourceVersion is too old. So one of those is enough to give up.
 */
function failureWeight(error: unknown): number {
  return hasStatus(error, 403) || hasStatus(error, 410) ? FAILURES_TO_GIVE_UP : 1;
}

function isNewer(object: KubeObject, other: KubeObject | undefined): boolean {
  if (!other) return true;
  const { resourceVersion: version = "" } = object.metadata;
  const { resourceVersion: otherVersion = "" } = other.metadata;
  if (WHOLE_NUMBER.test(version) && WHOLE_NUMBER.test(otherVersion)) return BigInt(version) > BigInt(otherVersion);
  // An aggregated API may use versions that are not numbers. Those have no order, so any other version counts as newer.
  return version !== otherVersion;
}
