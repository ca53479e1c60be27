import { ApiError } from "../../lib/errors.ts";
import type { KubeObject, ObjectType } from "../../lib/kube/object.ts";
import type { ApiClient } from "./client.ts";

export interface ListRequest {
  type: ObjectType;
  path: string;
  labelSelector?: string;
  fieldSelector?: string | undefined;
  metadataOnly?: boolean;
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
const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

/** A whole list or none: if the server forgets our place between two pages, it is read once more. */
export function list(client: ApiClient, request: ListRequest, signal: AbortSignal): Promise<Listing> {
  const read = () => readPages(client, request, signal);
  return read().catch((error) => (error instanceof ApiError && error.status === 410 ? read() : Promise.reject(error)));
}

async function readPages(
  client: ApiClient,
  { type, path, labelSelector, fieldSelector, metadataOnly }: ListRequest,
  signal: AbortSignal,
) {
  const objects: KubeObject[] = [];
  const query = new URLSearchParams({
    limit: PAGE_SIZE,
    ...(labelSelector && { labelSelector }),
    ...(fieldSelector && { fieldSelector }),
  });
  for (;;) {
    const page = await client.call<Page>(
      { path: `${path}?${query}`, ...(metadataOnly && { accept: METADATA_ONLY }) },
      signal,
    );
    // Items of built-in kinds come without their type.
    for (const item of page.items ?? [])
      objects.push(Object.assign(item, { apiVersion: type.apiVersion, kind: type.kind }));
    if (!page.metadata.continue) return { objects, resourceVersion: page.metadata.resourceVersion };
    query.set("continue", page.metadata.continue);
  }
}
