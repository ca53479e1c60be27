// The Kubernetes back end reads and writes the objects of one cluster, using server-side apply.

import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, ifFound } from "../../lib/errors.ts";
import { conditionOf } from "../../lib/kube/conditions.ts";
import { CRD, type KubeObject, kindDefinedBy, kindOf, parseId, typeOfId } from "../../lib/kube/object.ts";
import type { Backend, OnLiveChange, RequestHooks } from "../../model/backend.ts";
import { type ApiClient, callForObject, createClient } from "./client.ts";
import { contentsOf, objectsOfKind } from "./contents.ts";
import { type ClusterAccess, type Credentials, loadCredentials } from "./credentials.ts";
import {
  type Discovery,
  discover,
  findExactResource,
  findResourceInAnyVersion,
  pathOf,
  type Resource,
  servedKinds,
} from "./discovery.ts";
import { createInventoryStore } from "./inventory.ts";
import { createLiveCache } from "./live.ts";
import { whoChanged } from "./managers.ts";
import { createWrites, type Writes } from "./writes.ts";

export interface KubernetesOptions {
  access: ClusterAccess | Credentials;
  /** If this is given, the back end watches the kinds that it observes. */
  onChange?: OnLiveChange | undefined;
  hooks?: RequestHooks | undefined;
  watchSeconds?: number;
}

const NEW_CRD_POLLS = 100;
const NEW_CRD_POLL_MS = 100;

/** Reads the kubeconfig and returns the back end. No request is sent until a method is called. */
export function openKubernetesBackend({ access, onChange, hooks, watchSeconds = 60 }: KubernetesOptions): Backend {
  const credentials = "server" in access ? access : loadCredentials(access);
  const client = createClient(credentials, hooks);
  const cache = createLiveCache(client, onChange ? { onChange, seconds: watchSeconds } : undefined);
  const inventoryStore = createInventoryStore(client);
  /** A whole round uses one discovery, so that the scope of an object and its live state agree. */
  let discovery: Discovery = { kinds: new Map(), brokenGroups: new Set() };
  let isDiscoveryOutdated = true;
  /**
   * We have applied the CRDs of these kinds, and the server may need a moment to serve them. The first object of such
   * a kind starts polling the discovery, and the others share its result.
   */
  const newKinds = new Map<string, "not-polled" | Promise<Discovery>>();

  /** Returns the first discovery that serves the object's type, or the last one if none does. */
  async function pollUntilServed(object: KubeObject, signal: AbortSignal): Promise<Discovery> {
    for (let polls = 1; ; polls++) {
      const latest = await discover(client, signal);
      if (findExactResource(latest, object) || polls === NEW_CRD_POLLS) return latest;
      await sleep(NEW_CRD_POLL_MS, undefined, { signal });
    }
  }

  async function findNewResource(object: KubeObject, signal: AbortSignal): Promise<Resource | undefined> {
    const kind = kindOf(object);
    let polling = newKinds.get(kind);
    if (polling === undefined) return undefined;
    if (polling === "not-polled") {
      polling = pollUntilServed(object, signal);
      newKinds.set(kind, polling);
      // A poll that failed says nothing about the kind, so the next object polls again.
      polling.catch(() => newKinds.set(kind, "not-polled"));
    }
    return findExactResource(await polling, object);
  }

  async function resourceFor(object: KubeObject, signal: AbortSignal): Promise<Resource> {
    const resource = findExactResource(discovery, object) ?? (await findNewResource(object, signal));
    if (resource) return resource;
    isDiscoveryOutdated = true;
    throw new ApiError(
      404,
      `the cluster does not serve ${object.kind} as ${object.apiVersion}. Install its CRD, or correct apiVersion.`,
    );
  }

  /** Gets the object from the server and updates the cache. The result is undefined if the object is gone. */
  async function reread(object: KubeObject, resource: Resource, signal: AbortSignal): Promise<KubeObject | undefined> {
    const latest = await ifFound(callForObject(client, { path: pathOf(resource, object.metadata) }, signal));
    cache.update(object, latest);
    return latest;
  }

  /** The API server establishes a CRD within moments. We wait for that, because the CRD's objects are applied next. */
  async function waitUntilEstablished(crd: KubeObject, signal: AbortSignal): Promise<void> {
    let latest: KubeObject | undefined = crd;
    for (let polls = 0; polls < NEW_CRD_POLLS; polls++) {
      if (!latest || conditionOf(latest, "Established")?.status === "True") return;
      await sleep(NEW_CRD_POLL_MS, undefined, { signal });
      latest = await reread(crd, await resourceFor(crd, signal), signal);
    }
  }

  const warnings = new WeakMap<KubeObject, readonly string[]>();

  /** Only the writes go through `writer`. What they read in between is read with our own rights. */
  function writesThrough(writer: ApiClient): Writes & Pick<Backend, "remove"> {
    const writes = createWrites({ client: writer, cache, warnings, resourceFor, reread });
    return {
      ...writes,
      async apply(object, signal) {
        const applied = await writes.apply(object, signal);
        cache.update(object, applied);
        if (kindOf(object) === CRD) {
          newKinds.set(kindDefinedBy(object), "not-polled");
          isDiscoveryOutdated = true;
          await waitUntilEstablished(applied, signal);
        }
        return applied;
      },

      async remove(live, exact, signal) {
        const resource = findResourceInAnyVersion(discovery, live) ?? (await resourceFor(live, signal));
        const { uid = "", resourceVersion = "" } = live.metadata;
        const preconditions = exact ? { uid, resourceVersion } : { uid };
        const body = { propagationPolicy: "Background", preconditions };
        try {
          await ifFound(writer.call({ method: "DELETE", path: pathOf(resource, live.metadata), body }, signal));
        } finally {
          // The response to a DELETE does not tell whether the object is gone or only terminating.
          await reread(live, resource, signal);
        }
      },
    };
  }

  return {
    ...writesThrough(client),
    as: (user) => writesThrough({ ...client, call: (request, signal) => client.call({ ...request, user }, signal) }),
    async read(id, apiVersion, signal) {
      const { namespace, name } = parseId(id);
      const object = { ...typeOfId(id, apiVersion), metadata: { name, ...(namespace && { namespace }) } };
      return ifFound(
        callForObject(client, { path: pathOf(await resourceFor(object, signal), object.metadata) }, signal),
      );
    },
    address: client.address,
    loadInventory: inventoryStore.load,
    saveInventory: inventoryStore.save,
    whoChanged,

    async connect(refresh, signal) {
      if (refresh) {
        cache.clear();
        inventoryStore.clearCache();
      }
      if (refresh || isDiscoveryOutdated) discovery = await discover(client, signal);
      isDiscoveryOutdated = false;
      return servedKinds(discovery);
    },

    async observe(types, signal) {
      const { live, complete } = await cache.observe(types, discovery, signal);
      if (!complete) isDiscoveryOutdated = true;
      return live;
    },

    list: (kind, scope, signal) => objectsOfKind(client, discovery, { kind, ...scope }, signal),

    async contents(container, signal) {
      const freshDiscovery = await discover(client, signal);
      return contentsOf(client, freshDiscovery, container, signal);
    },

    async close() {
      cache.clear();
      credentials.close();
    },
  };
}
