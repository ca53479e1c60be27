// Lists objects that we do not watch: those of one kind, and those that would go with a Namespace or a CRD.

import pMap from "p-map";
import { ApiError } from "../../lib/errors.ts";
import { type KubeObject, kindOf, NAMESPACE } from "../../lib/kube/object.ts";
import { someOf } from "../../lib/text.ts";
import type { ListScope } from "../../model/backend.ts";
import type { ApiClient } from "./client.ts";
import { crdName, type Discovery, pathOf, preferredResources, type Resource } from "./discovery.ts";
import { type ListRequest, list } from "./list.ts";

const LISTS_AT_ONCE = 8;

/**
 * Returns the metadata of every object in a Namespace, or of every object of a CRD's kind.
 * It rejects if any object could be missing from the result.
 */
export async function contentsOf(
  client: ApiClient,
  discovery: Discovery,
  container: KubeObject,
  signal: AbortSignal,
): Promise<KubeObject[]> {
  const { name } = container.metadata;
  const requests = kindOf(container) === NAMESPACE ? listsForNamespace(discovery, name) : listsForCrd(discovery, name);
  const listings = await pMap(requests, (request) => list(client, request, signal), { concurrency: LISTS_AT_ONCE });
  return listings.flatMap(({ objects }) => objects);
}

/** A kind that the cluster does not serve has no objects, unless its API group is only down. */
export async function objectsOfKind(
  client: ApiClient,
  discovery: Discovery,
  { kind, namespace, metadataOnly = false }: ListScope & { kind: string },
  signal: AbortSignal,
): Promise<KubeObject[]> {
  const resource = discovery.kinds.get(kind)?.[0];
  if (resource) {
    const request = { type: resource, path: pathOf(resource, { namespace }), metadataOnly };
    return (await list(client, request, signal)).objects;
  }
  const brokenGroup = [...discovery.brokenGroups].find((group) => kind.slice(kind.indexOf(".") + 1) === group);
  if (brokenGroup) throw new ApiError(503, `the API group ${brokenGroup} does not answer`);
  return [];
}

function listsForNamespace(discovery: Discovery, namespace: string): ListRequest[] {
  if (discovery.brokenGroups.size > 0) {
    throw new ApiError(503, `the API group ${someOf([...discovery.brokenGroups])} does not answer`);
  }
  const resources = preferredResources(discovery).filter((resource) => resource.listable && resource.namespaced);
  return resources.map((resource) => metadataList(resource, namespace));
}

function listsForCrd(discovery: Discovery, name: string): ListRequest[] {
  const resources = preferredResources(discovery).filter((resource) => resource.listable && crdName(resource) === name);
  if (resources.length === 0) throw new ApiError(404, "the CRD serves no version");
  return resources.map((resource) => metadataList(resource));
}

function metadataList(resource: Resource, namespace?: string): ListRequest {
  return { type: resource, path: pathOf(resource, { namespace }), metadataOnly: true };
}
