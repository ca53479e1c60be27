// Asks the API server which kinds it serves, and builds the URL paths of their objects.

import { groupBy } from "../../lib/collections.ts";
import { ApiError, OperationalError, orApiError } from "../../lib/errors.ts";
import { stringAt } from "../../lib/json.ts";
import { apiVersionOf, groupKind, groupOf, kindOf, type ObjectType } from "../../lib/kube/object.ts";
import type { ServedKind, ServedKinds } from "../../model/backend.ts";
import type { ApiClient } from "./client.ts";
import { type DiscoveredResource, listGroups } from "./served-groups.ts";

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

/** The guards rest on server-side apply and its dry runs. In old releases those miss owners of fields, and refusals. */
const OLDEST_MINOR = 25;

/** Reads the server's discovery and its version. Nothing is cached here. */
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
  const version = versionInfo instanceof ApiError ? undefined : stringAt(versionInfo, "gitVersion");
  const minor = Number(/^v1\.(\d+)/.exec(version ?? "")?.[1]);
  if (minor < OLDEST_MINOR) {
    throw new OperationalError(
      `The cluster at ${client.address} runs Kubernetes 1.${minor}. Upgrade it: 1.${OLDEST_MINOR} or later is needed.`,
    );
  }
  return {
    version,
    kinds: groupBy(served, kindOf),
    brokenGroups,
  };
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
