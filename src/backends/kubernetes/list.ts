// Lists the objects of one resource, page by page.

import { ApiError } from "../../lib/errors.ts";
import { isObject, type Json } from "../../lib/json.ts";
import type { KubeObject, ObjectType } from "../../lib/kube/object.ts";
import { type ApiClient, isApiObject, type Request } from "./client.ts";

export interface ListRequest {
  type: ObjectType;
  path: string;
  labelSelector?: string;
  fieldSelector?: string | undefined;
  metadataOnly?: boolean;
  /** Is asked of each object as its page arrives, so that the others are never all in memory. */
  keeps?(object: KubeObject): boolean;
}

export interface Listing {
  objects: KubeObject[];
  resourceVersion: string;
}

interface Page {
  items: KubeObject[] | null;
  metadata: { resourceVersion: string; continue?: string };
}

export const ALL_CRDS: ListRequest = {
  type: { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" },
  path: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
};

const PAGE_SIZE = "500";
const ACCEPT_METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/** Returns the whole list or rejects. If the continue token expires between two pages, it starts again, once. */
export async function list(client: ApiClient, request: ListRequest, signal: AbortSignal): Promise<Listing> {
  try {
    return await readPages(client, request, signal);
  } catch (error) {
    const isExpired = error instanceof ApiError && error.status === 410;
    if (!isExpired) throw error;
    return readPages(client, request, signal);
  }
}

async function readPages(
  client: ApiClient,
  { type, path, labelSelector, fieldSelector, metadataOnly, keeps }: ListRequest,
  signal: AbortSignal,
): Promise<Listing> {
  const query = new URLSearchParams({ limit: PAGE_SIZE });
  if (labelSelector) query.set("labelSelector", labelSelector);
  if (fieldSelector) query.set("fieldSelector", fieldSelector);

  const objects: KubeObject[] = [];
  while (true) {
    const request: Request = { path: `${path}?${query}`, expects: isPage };
    if (metadataOnly) request.accept = ACCEPT_METADATA_ONLY;
    const page = await client.call<Page>(request, signal);
    for (const item of page.items ?? []) {
      // The server leaves out `apiVersion` and `kind` in the items of built-in kinds.
      item.apiVersion = type.apiVersion;
      item.kind = type.kind;
      if (keeps?.(item) ?? true) objects.push(item);
    }
    if (!page.metadata.continue) return { objects, resourceVersion: page.metadata.resourceVersion };
    query.set("continue", page.metadata.continue);
  }
}

/** An answer without `items` must not pass for an empty list. */
function isPage(body: Json): boolean {
  if (!isObject(body) || !isObject(body.metadata)) return false;
  const { items } = body;
  return items === null || (Array.isArray(items) && items.every(isApiObject));
}
