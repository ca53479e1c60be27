// The requests that change an object, and their dry runs: server-side apply, and the ownership of fields.

import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, orApiError } from "../../lib/errors.ts";
import type { Json } from "../../lib/json.ts";
import { CRD, FIELD_MANAGER, type KubeObject, kindOf, withMetadata } from "../../lib/kube/object.ts";
import { type Backend, staleWrite } from "../../model/backend.ts";
import { type ApiClient, callForObject, type Request } from "./client.ts";
import { pathOf, type Resource } from "./discovery.ts";
import type { LiveCache } from "./live.ts";
import { managedFieldsAfterClaim, managedFieldsAfterTakeOver } from "./managers.ts";
import { withoutRefusedNulls } from "./refused-nulls.ts";
import { afterRetirement, migrateStorage, retiredVersions, withRetiredVersions } from "./stored-versions.ts";

export interface Connection {
  client: ApiClient;
  cache: LiveCache;
  /** By the result of an apply, what the server warned of. */
  warnings: WeakMap<KubeObject, readonly string[]>;
  resourceFor(object: KubeObject, signal: AbortSignal): Promise<Resource>;
  /** Gets the object from the server, and updates the cache. */
  reread(object: KubeObject, resource: Resource, signal: AbortSignal): Promise<KubeObject | undefined>;
}

export type Writes = Required<Pick<Backend, "apply" | "dryRun" | "warningsOf" | "wouldCreate" | "fields">>;

/**
 * An apply with this resourceVersion can only create. No existing object has this version, so an update conflicts,
 * and the server ignores the version when it creates an object.
 */
const MUST_NOT_EXIST = "1";
/** Nothing shows when every API server writes in a CRD's new storage version. They follow it by a watch. */
const NEW_STORAGE_MS = 2000;
/** An apply refuses unknown fields anyway. Field validation would only parse the body again, to find repeated keys. */
const APPLY_QUERY = `fieldManager=${FIELD_MANAGER}&force=true&fieldValidation=Ignore`;
const DRY_RUN_QUERY = `${APPLY_QUERY}&dryRun=All`;

export function createWrites({ client, cache, warnings: warningsByResult, resourceFor, reread }: Connection): Writes {
  async function serverSideApply(object: KubeObject, query: string, signal: AbortSignal): Promise<KubeObject> {
    try {
      return await sendApply(object, query, signal);
    } catch (error) {
      const withoutNulls = withoutRefusedNulls(object, error);
      if (!withoutNulls) throw error;
      return serverSideApply(withoutNulls, query, signal);
    }
  }

  async function sendApply(object: KubeObject, query: string, signal: AbortSignal): Promise<KubeObject> {
    const resource = await resourceFor(object, signal);
    const path = `${pathOf(resource, object.metadata)}?${query}`;
    const body = object.metadata.uid ? object : withMetadata(object, { resourceVersion: MUST_NOT_EXIST });
    const warnings: string[] = [];
    const result = await patch(object, resource, { path, body, onWarning: (text) => warnings.push(text) }, signal);
    if (warnings.length > 0) warningsByResult.set(result, warnings);
    return result;
  }

  /** The live CRD, if applying this object would retire a version in which objects may be stored. */
  async function crdBeforeRetirement(object: KubeObject, error: unknown, signal: AbortSignal) {
    const isAboutStorage =
      error instanceof ApiError && error.fields.some((field) => field.startsWith("status.storedVersions"));
    if (kindOf(object) !== CRD || !isAboutStorage) return undefined;
    const live = await reread(object, await resourceFor(object, signal), signal);
    return live && retiredVersions(object, live).length > 0 ? live : undefined;
  }

  async function dryRun(object: KubeObject, signal: AbortSignal): Promise<KubeObject> {
    try {
      return await serverSideApply(object, DRY_RUN_QUERY, signal);
    } catch (error) {
      const live = await crdBeforeRetirement(object, error, signal);
      if (!live) throw error;
      return afterRetirement(await serverSideApply(withRetiredVersions(object, live), DRY_RUN_QUERY, signal), object);
    }
  }

  async function applyWithMigration(object: KubeObject, signal: AbortSignal): Promise<KubeObject> {
    try {
      return await serverSideApply(object, APPLY_QUERY, signal);
    } catch (error) {
      const live = await crdBeforeRetirement(object, error, signal);
      if (!live) throw error;
      const between = await serverSideApply(withRetiredVersions(object, live), APPLY_QUERY, signal);
      cache.update(object, between);
      await sleep(NEW_STORAGE_MS, undefined, { signal });
      cache.update(object, await migrateStorage(client, between, retiredVersions(object, live), signal));
      // The live object is no longer the one that was compared, so the next round takes the last step.
      throw staleWrite();
    }
  }

  async function dryRunReplace(live: KubeObject, replacement: KubeObject, signal: AbortSignal): Promise<KubeObject> {
    const resource = await resourceFor(live, signal);
    // A patch needs no other permission than an apply does.
    const { managedFields: _, ...metadata } = replacement.metadata;
    const value = { ...replacement, metadata: { ...metadata, resourceVersion: live.metadata.resourceVersion ?? "" } };
    const path = `${pathOf(resource, live.metadata)}?fieldManager=${FIELD_MANAGER}&dryRun=All`;
    const body = [{ op: "replace", path: "", value }];
    return patch(live, resource, { path, contentType: "application/json-patch+json", body }, signal);
  }

  /** If a precondition fails, this rereads the object first, so that the next plan sees its current state. */
  async function patch(
    object: KubeObject,
    resource: Resource,
    request: Request,
    signal: AbortSignal,
  ): Promise<KubeObject> {
    try {
      return await callForObject(client, { method: "PATCH", ...request }, signal);
    } catch (error) {
      if (!isFailedPrecondition(error)) throw error;
      await reread(object, resource, signal);
      throw staleWrite();
    }
  }

  async function setManagedFields(live: KubeObject, managedFields: Json[], signal: AbortSignal): Promise<KubeObject> {
    const resource = await resourceFor(live, signal);
    const metadata = { resourceVersion: live.metadata.resourceVersion ?? "", managedFields };
    const path = pathOf(resource, live.metadata);
    const request = { path, contentType: "application/merge-patch+json", body: { metadata } };
    const patched = await patch(live, resource, request, signal);
    cache.update(live, patched);
    return patched;
  }

  return {
    apply: applyWithMigration,
    dryRun,
    warningsOf: (result) => warningsByResult.get(result) ?? [],

    async wouldCreate(object, signal) {
      const collection = pathOf(await resourceFor(object, signal), { namespace: object.metadata.namespace });
      const result = await orApiError(
        client.call({ method: "POST", path: `${collection}?dryRun=All`, body: object }, signal),
      );
      // The server looks at the name last, after validation and admission.
      return result instanceof ApiError && result.status === 409;
    },

    fields: {
      takeOver: (live, managers, signal) => setManagedFields(live, managedFieldsAfterTakeOver(live, managers), signal),
      claim: (live, fields, signal) => setManagedFields(live, managedFieldsAfterClaim(live, fields), signal),
      dryRunReplace,
    },
  };
}

function isFailedPrecondition(error: unknown): boolean {
  if (!(error instanceof ApiError)) return false;
  // The server reports a UID that no longer matches as an invalid field, not as a conflict.
  return error.status === 409 || error.summary.includes("metadata.uid");
}
