import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, ifFound } from "../../lib/errors.ts";
import { conditionOf } from "../../lib/kube/conditions.ts";
import { CRD, FIELD_MANAGER, type KubeObject, kindDefinedBy, kindOf, withMetadata } from "../../lib/kube/object.ts";
import type { Backend, OnLiveChange, RequestHooks } from "../../model/backend.ts";
import { staleWrite } from "../../model/backend.ts";
import { createClient, type Request } from "./client.ts";
import { contentsOf } from "./contents.ts";
import {
  type Discovery,
  discover,
  pathOf,
  type Resource,
  servedExactly,
  servedKinds,
  servedSomehow,
} from "./discovery.ts";
import { createInventoryStore } from "./inventory.ts";
import { type ClusterAccess, loadCredentials } from "./kubeconfig.ts";
import { createLiveCache } from "./live.ts";
import { takenOver, whoChanged } from "./managers.ts";

export interface KubernetesOptions {
  access: ClusterAccess;
  onChange?: OnLiveChange | undefined;
  hooks?: RequestHooks | undefined;
  watchSeconds?: number;
}

/** No object that exists has this version, and the server ignores it on creation: the apply can only create. */
const MUST_NOT_EXIST = "1";
const NEW_CRD_POLLS = 100;
const NEW_CRD_POLL_MS = 100;

export function openKubernetesBackend({ access, onChange, hooks, watchSeconds = 60 }: KubernetesOptions): Backend {
  const credentials = loadCredentials(access);
  const client = createClient(credentials, hooks);
  const cache = createLiveCache(client, onChange && { onChange, seconds: watchSeconds });
  const { forget: forgetInventory, ...inventory } = createInventoryStore(client);
  /** One discovery serves a whole round, so that an object's scope and its live state agree. */
  let discovery: Discovery = { kinds: new Map(), brokenGroups: new Set() };
  let outdated = true;
  /** Kinds whose CRD we have just applied, and that may take a moment to be served. */
  const newKinds = new Map<string, Promise<Discovery> | undefined>();

  async function awaitKind(object: KubeObject, signal: AbortSignal): Promise<Discovery> {
    for (let polls = 1; ; polls++) {
      const now = await discover(client, signal);
      if (servedExactly(now, object) || polls === NEW_CRD_POLLS) return now;
      await sleep(NEW_CRD_POLL_MS, undefined, { signal });
    }
  }

  async function resourceFor(object: KubeObject, signal: AbortSignal): Promise<Resource> {
    const kind = kindOf(object);
    const known = servedExactly(discovery, object);
    if (known) return known;
    if (newKinds.has(kind)) newKinds.set(kind, newKinds.get(kind) ?? awaitKind(object, signal));
    const resource = servedExactly((await newKinds.get(kind)) ?? discovery, object);
    if (resource) return resource;
    outdated = true;
    throw new ApiError(
      404,
      `the cluster does not serve ${object.kind} as ${object.apiVersion}. Install its CRD, or correct apiVersion.`,
    );
  }

  async function reread(object: KubeObject, resource: Resource, signal: AbortSignal): Promise<KubeObject | undefined> {
    const now = await ifFound(client.call<KubeObject>({ path: pathOf(resource, object.metadata) }, signal));
    cache.note(object, now);
    return now;
  }

  /** The API server itself does this within moments, and the CRD's objects come next. */
  async function awaitEstablished(crd: KubeObject, signal: AbortSignal): Promise<void> {
    let now: KubeObject | undefined = crd;
    for (let polls = 0; now && conditionOf(now, "Established")?.status !== "True" && polls < NEW_CRD_POLLS; polls++) {
      await sleep(NEW_CRD_POLL_MS, undefined, { signal });
      now = await reread(crd, await resourceFor(crd, signal), signal);
    }
  }

  async function patch(object: KubeObject, query: string, signal: AbortSignal): Promise<KubeObject> {
    const resource = await resourceFor(object, signal);
    // An apply refuses unknown fields anyway. Validating would only parse it again, for repeated keys.
    const path = `${pathOf(resource, object.metadata)}?fieldManager=${FIELD_MANAGER}&force=true&fieldValidation=Ignore${query}`;
    const body = object.metadata.uid ? object : withMetadata(object, { resourceVersion: MUST_NOT_EXIST });
    return write(object, resource, { path, body }, signal);
  }

  async function write(
    object: KubeObject,
    resource: Resource,
    request: Request,
    signal: AbortSignal,
  ): Promise<KubeObject> {
    try {
      return await client.call<KubeObject>({ method: "PATCH", ...request }, signal);
    } catch (error) {
      // A UID that no longer matches is reported as an invalid field, not as a conflict.
      const isStale = error instanceof ApiError && (error.status === 409 || error.summary.includes("metadata.uid"));
      if (!isStale) throw error;
      await reread(object, resource, signal);
      throw staleWrite();
    }
  }

  return {
    address: client.address,
    ...inventory,
    whoChanged,
    async connect(refresh, signal) {
      if (refresh) {
        cache.clear();
        forgetInventory();
      }
      if (refresh || outdated) discovery = await discover(client, signal);
      outdated = false;
      return servedKinds(discovery);
    },
    async observe(types, signal) {
      const { live, complete } = await cache.observe(types, discovery, signal);
      outdated ||= !complete;
      return live;
    },
    dryRun: (object, signal) => patch(object, "&dryRun=All", signal),
    async apply(object, signal) {
      const applied = await patch(object, "", signal);
      cache.note(object, applied);
      if (kindOf(object) !== CRD) return applied;
      newKinds.set(kindDefinedBy(object), undefined);
      outdated = true;
      await awaitEstablished(applied, signal);
      return applied;
    },
    async takeOver(live, managers, signal) {
      const resource = await resourceFor(live, signal);
      const body = {
        metadata: { resourceVersion: live.metadata.resourceVersion ?? "", managedFields: takenOver(live, managers) },
      };
      const now = await write(
        live,
        resource,
        { path: pathOf(resource, live.metadata), type: "application/merge-patch+json", body },
        signal,
      );
      cache.note(live, now);
      return now;
    },

    async remove(live, exact, signal) {
      const resource = servedSomehow(discovery, live) ?? (await resourceFor(live, signal));
      const { uid = "", resourceVersion = "" } = live.metadata;
      const body = { propagationPolicy: "Background", preconditions: { uid, ...(exact && { resourceVersion }) } };
      try {
        await ifFound(client.call({ method: "DELETE", path: pathOf(resource, live.metadata), body }, signal));
      } finally {
        // The answer to a DELETE does not tell whether the object is gone or only terminating.
        await reread(live, resource, signal);
      }
    },
    contents: async (container, signal) => contentsOf(client, await discover(client, signal), container, signal),
    async close() {
      cache.clear();
      credentials.close();
    },
  };
}
