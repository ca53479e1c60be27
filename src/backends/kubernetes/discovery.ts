import { groupBy } from "../../lib/collections.ts";
import { ApiError, OperationalError, orApiError } from "../../lib/errors.ts";
import { stringAt } from "../../lib/json.ts";
import { apiVersionOf, groupKind, groupOf, kindOf, type ObjectType } from "../../lib/kube/object.ts";
import type { ServedKind, ServedKinds } from "../../model/backend.ts";
import type { ApiClient } from "./client.ts";

export interface Resource extends ObjectType, ServedKind {
  plural: string;
  listable: boolean;
}

export interface Discovery {
  /** By `Kind.group`, the preferred version first. */
  kinds: ReadonlyMap<string, readonly [Resource, ...Resource[]]>;
  /** API groups that are registered but do not answer. */
  brokenGroups: ReadonlySet<string>;
  version?: string | undefined;
}

interface DiscoveredResource {
  resource: string;
  scope: string;
  verbs: string[];
  responseKind?: { kind: string };
  subresources?: { subresource: string }[];
}

interface DiscoveredGroup {
  metadata: { name?: string };
  versions?: { version: string; freshness?: string; resources?: DiscoveredResource[] }[];
}

const AGGREGATED = ["v2", "v2beta1"]
  .map((v) => `application/json;g=apidiscovery.k8s.io;v=${v};as=APIGroupDiscoveryList`)
  .join(",");
/** The first call of a pass. A cluster that does not answer is found out early. */
const TIMEOUT_MS = 15_000;

export async function discover(client: ApiClient, signal: AbortSignal): Promise<Discovery> {
  const groups = (await Promise.all(["/api", "/apis"].map((path) => listGroups(client, path, signal)))).flat();
  const versions = groups.flatMap(({ metadata, versions = [] }) =>
    versions.map((each) => ({ group: metadata.name ?? "", ...each })),
  );
  const resources = versions.flatMap(({ group, version, resources = [] }) =>
    resources.flatMap((resource) => toResource(apiVersionOf(group, version), resource)),
  );
  const stale = versions.filter(({ freshness }) => freshness === "Stale");
  const about = await orApiError(client.call({ path: "/version" }, signal));
  return {
    version: about instanceof ApiError ? undefined : stringAt(about, "gitVersion"),
    kinds: groupBy(resources, kindOf),
    brokenGroups: new Set(stale.map(({ group }) => group)),
  };
}

async function listGroups(client: ApiClient, path: string, signal: AbortSignal): Promise<DiscoveredGroup[]> {
  const request = { path, accept: `${AGGREGATED},application/json`, timeoutMs: TIMEOUT_MS };
  const { items } = await client.call<{ items?: DiscoveredGroup[] }>(request, signal).catch((cause) => {
    throw cause instanceof ApiError
      ? new OperationalError(`Cannot use the cluster at ${client.address}: ${cause.message}`, { cause })
      : cause;
  });
  if (!items)
    throw new OperationalError(
      `The cluster at ${client.address} has no aggregated discovery: Kubernetes 1.27 or later is needed.`,
    );
  return items;
}

function toResource(
  apiVersion: string,
  { resource, scope, verbs, responseKind, subresources }: DiscoveredResource,
): Resource[] {
  if (!responseKind?.kind) return [];
  const hasStatus = subresources?.some(({ subresource }) => subresource === "status") ?? false;
  const listable = verbs.includes("list");
  return [
    { apiVersion, kind: responseKind.kind, plural: resource, namespaced: scope === "Namespaced", hasStatus, listable },
  ];
}

export function servedExactly(discovery: Discovery, type: ObjectType): Resource | undefined {
  return discovery.kinds.get(kindOf(type))?.find((resource) => resource.apiVersion === type.apiVersion);
}

/** An object exists whichever version it was written in, so any served one will do to read or delete it. */
export function servedSomehow(discovery: Discovery, type: ObjectType): Resource | undefined {
  return servedExactly(discovery, type) ?? discovery.kinds.get(kindOf(type))?.[0];
}

/** The name that a resource's CRD would have. */
export function crdName({ apiVersion, plural }: Resource): string {
  return groupKind(groupOf(apiVersion), plural);
}

export function pathOf(
  { apiVersion, plural, namespaced }: Resource,
  where: { namespace?: string | undefined; name?: string } = {},
): string {
  const namespace = namespaced && where.namespace ? `/namespaces/${encodeURIComponent(where.namespace)}` : "";
  const name = where.name ? `/${encodeURIComponent(where.name)}` : "";
  return `/${apiVersion.includes("/") ? "apis" : "api"}/${apiVersion}${namespace}/${plural}${name}`;
}

export function servedKinds({ kinds }: Discovery): ServedKinds {
  return (kind) => {
    const versions = kinds.get(kind);
    const { namespaced = false, hasStatus = false } = versions?.[0] ?? {};
    return versions && { namespaced, hasStatus, apiVersions: versions.map(({ apiVersion }) => apiVersion) };
  };
}
