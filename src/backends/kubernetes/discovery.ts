// Asks the API server which kinds it serves, and builds the URL paths of their objects.

import { groupBy } from "../../lib/collections.ts";
import { ApiError, OperationalError, orApiError } from "../../lib/errors.ts";
import { isObject, type Json, stringAt, valueAt } from "../../lib/json.ts";
import { apiVersionOf, groupKind, groupOf, kindOf, type ObjectType } from "../../lib/kube/object.ts";
import type { ServedKind, ServedKinds } from "../../model/backend.ts";
import type { ApiClient } from "./client.ts";

/** One kind in one API version, as the server serves it. */
export interface Resource extends ObjectType, ServedKind {
  plural: string;
  listable: boolean;
}

export interface Discovery {
  /** The keys are `Kind.group`. Each list starts with the preferred version. */
  kinds: ReadonlyMap<string, readonly [Resource, ...Resource[]]>;
  /** These API groups are registered, but do not answer. */
  brokenGroups: ReadonlySet<string>;
  /** The version of Kubernetes, if the server tells it. */
  version?: string | undefined;
}

interface DiscoveredResource {
  resource: string;
  scope: string;
  verbs?: string[];
  responseKind?: { kind: string };
  subresources?: { subresource: string }[];
}

interface DiscoveredGroup {
  metadata: { name?: string };
  versions?: { version: string; freshness?: string; resources?: DiscoveredResource[] }[];
}

const ACCEPT_AGGREGATED_DISCOVERY = [
  "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList",
  "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList",
  "application/json",
].join(",");
/** Discovery is the first call of a pass. Its timeout is short, so that we soon notice a cluster that is down. */
const TIMEOUT_MS = 15_000;

/** Reads the server's aggregated discovery and its version. Nothing is cached here. */
export async function discover(client: ApiClient, signal: AbortSignal): Promise<Discovery> {
  const groups = await Promise.all([listGroups(client, "/api", signal), listGroups(client, "/apis", signal)]);
  const served: Resource[] = [];
  const brokenGroups = new Set<string>();
  for (const { metadata, versions = [] } of groups.flat()) {
    const group = metadata.name ?? "";
    for (const { version, freshness, resources = [] } of versions) {
      if (freshness === "Stale") brokenGroups.add(group);
      served.push(...toResources(apiVersionOf(group, version), resources));
    }
  }
  const versionInfo = await orApiError(client.call({ path: "/version" }, signal));
  return {
    version: versionInfo instanceof ApiError ? undefined : stringAt(versionInfo, "gitVersion"),
    kinds: groupBy(served, kindOf),
    brokenGroups,
  };
}

async function listGroups(client: ApiClient, path: string, signal: AbortSignal): Promise<DiscoveredGroup[]> {
  const request = { path, accept: ACCEPT_AGGREGATED_DISCOVERY, timeoutMs: TIMEOUT_MS, expects: isDiscovery };
  const result = await orApiError(client.call<{ items?: DiscoveredGroup[] }>(request, signal));
  if (result instanceof ApiError) {
    throw new OperationalError(`Cannot use the cluster at ${client.address}: ${result.message}`, { cause: result });
  }
  const { items } = result;
  if (!items) {
    throw new OperationalError(
      `The cluster at ${client.address} has no aggregated discovery: Kubernetes 1.27 or later is needed.`,
    );
  }
  return items;
}

/** An old server answers without `items`, which gets a message of its own. */
function isDiscovery(body: Json): boolean {
  const allIn = (parent: Json, field: string, holds: (item: Json) => boolean) => {
    const list = valueAt(parent, field);
    return isObject(parent) && (list === undefined || (Array.isArray(list) && list.every(holds)));
  };
  const isResource = (resource: Json) => allIn(resource, "subresources", isObject) && allIn(resource, "verbs", Boolean);
  const isVersion = (version: Json) => allIn(version, "resources", isResource);
  return allIn(body, "items", (group) => isObject(valueAt(group, "metadata")) && allIn(group, "versions", isVersion));
}

function toResources(apiVersion: string, discovered: readonly DiscoveredResource[]): Resource[] {
  const resources: Resource[] = [];
  // Several resources may answer with one kind, as OpenShift's `processedtemplates` does. Only one of them stores it.
  const storingFirst = discovered.toSorted((a, b) => (b.verbs?.length ?? 0) - (a.verbs?.length ?? 0));
  const seen = new Set<string>();
  for (const { resource, scope, verbs = [], responseKind, subresources } of storingFirst) {
    if (!responseKind?.kind || seen.has(responseKind.kind)) continue;
    seen.add(responseKind.kind);
    resources.push({
      apiVersion,
      kind: responseKind.kind,
      plural: resource,
      namespaced: scope === "Namespaced",
      hasStatus: subresources?.some(({ subresource }) => subresource === "status") ?? false,
      listable: verbs.includes("list"),
    });
  }
  return resources;
}

/** Returns the resource that serves this kind in exactly this API version. */
export function findExactResource(discovery: Discovery, type: ObjectType): Resource | undefined {
  return discovery.kinds.get(kindOf(type))?.find((resource) => resource.apiVersion === type.apiVersion);
}

/**
 * Falls back to the preferred version if the type's own is not served.
 * An object can be read or deleted in any served version, whichever version it was written in.
 */
export function findResourceInAnyVersion(discovery: Discovery, type: ObjectType): Resource | undefined {
  return findExactResource(discovery, type) ?? discovery.kinds.get(kindOf(type))?.[0];
}

/** Returns one resource for each kind, in its preferred version. */
export function preferredResources(discovery: Discovery): Resource[] {
  return [...discovery.kinds.values()].map(([preferred]) => preferred);
}

/** Returns the name that a CRD for this resource would have: `<plural>.<group>`. */
export function crdName({ apiVersion, plural }: Resource): string {
  return groupKind(groupOf(apiVersion), plural);
}

/** The core group is served under `/api`, and every other group under `/apis`. */
export function apiPathOf(apiVersion: string): string {
  return apiVersion.includes("/") ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
}

/** Returns the URL path of one object or, without a name, of the collection. */
export function pathOf(
  { apiVersion, plural, namespaced }: Resource,
  where: { namespace?: string | undefined; name?: string } = {},
): string {
  const namespace = namespaced && where.namespace ? `/namespaces/${encodeURIComponent(where.namespace)}` : "";
  const name = where.name ? `/${encodeURIComponent(where.name)}` : "";
  return `${apiPathOf(apiVersion)}${namespace}/${plural}${name}`;
}

/** Wraps a discovery in the lookup that the core uses. */
export function servedKinds({ kinds }: Discovery): ServedKinds {
  return (kind) => {
    const versions = kinds.get(kind);
    if (!versions) return undefined;
    const { namespaced, hasStatus } = versions[0];
    return { namespaced, hasStatus, apiVersions: versions.map(({ apiVersion }) => apiVersion) };
  };
}
