// Lists the API groups that a server has, with their resources, from either form of discovery.

import pMap from "p-map";
import { ApiError, OperationalError, orApiError } from "../../lib/errors.ts";
import { isObject, type Json, listAt, stringAt, valueAt } from "../../lib/json.ts";
import type { ApiClient } from "./client.ts";

export interface DiscoveredResource {
  resource: string;
  scope: string;
  verbs?: string[];
  responseKind?: { kind: string };
  subresources?: { subresource: string }[];
}

interface DiscoveredVersion {
  version: string;
  freshness?: string;
  resources?: DiscoveredResource[];
}

interface DiscoveredGroup {
  metadata: { name?: string };
  /** The preferred version comes first. */
  versions?: DiscoveredVersion[];
}

const ACCEPT_AGGREGATED_DISCOVERY = [
  "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList",
  "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList",
  "application/json",
].join(",");
/** Discovery is the first call of a pass. Its timeout is short, so that we soon notice a cluster that is down. */
const TIMEOUT_MS = 15_000;
const GROUPS_AT_ONCE = 16;

/** Before Kubernetes 1.27, and behind some gateways, the answer only names the groups. Each is then asked in turn. */
export async function listGroups(
  client: ApiClient,
  path: "/api" | "/apis",
  signal: AbortSignal,
): Promise<DiscoveredGroup[]> {
  const request = { path, accept: ACCEPT_AGGREGATED_DISCOVERY, timeoutMs: TIMEOUT_MS, expects: isDiscovery };
  const result = await orApiError(client.call(request, signal));
  if (result instanceof ApiError) {
    throw new OperationalError(`Cannot use the cluster at ${client.address}: ${result.message}`, { cause: result });
  }
  const items = valueAt(result, "items");
  if (items) return items as unknown as DiscoveredGroup[];

  async function readGroup(group: Json): Promise<DiscoveredGroup> {
    const name = stringAt(group, "name") ?? "";
    const versions = listAt(group, "versions").map((each) => stringAt(each) ?? stringAt(each, "version") ?? "");
    const read = (version: string) => readVersion(client, name ? `${path}/${name}` : path, version, signal);
    return { metadata: { name }, versions: await Promise.all(versions.map(read)) };
  }
  return pMap(path === "/api" ? [result] : listAt(result, "groups"), readGroup, { concurrency: GROUPS_AT_ONCE });
}

async function readVersion(
  client: ApiClient,
  group: string,
  version: string,
  signal: AbortSignal,
): Promise<DiscoveredVersion> {
  const result = await orApiError(client.call({ path: `${group}/${version}`, timeoutMs: TIMEOUT_MS }, signal));
  // A group that does not answer must not pass for one without kinds.
  if (result instanceof ApiError || valueAt(result, "resources") === undefined) return { version, freshness: "Stale" };
  const entries = new Map(listAt(result, "resources").map((entry) => [stringAt(entry, "name") ?? "", entry]));
  const resources = [...entries]
    .filter(([name]) => !name.includes("/"))
    .map(([name, entry]) => ({
      resource: name,
      scope: valueAt(entry, "namespaced") ? "Namespaced" : "Cluster",
      verbs: listAt(entry, "verbs").map(String),
      responseKind: { kind: stringAt(entry, "kind") ?? "" },
      subresources: entries.has(`${name}/status`) ? [{ subresource: "status" }] : [],
    }));
  return { version, resources };
}

function isDiscovery(body: Json): boolean {
  if (valueAt(body, "items") === undefined)
    return ["groups", "versions"].some((field) => listAt(body, field).length > 0);
  const isResource = (resource: Json) => allIn(resource, "subresources", isObject) && allIn(resource, "verbs", Boolean);
  const isVersion = (version: Json) => allIn(version, "resources", isResource);
  return allIn(body, "items", (group) => isObject(valueAt(group, "metadata")) && allIn(group, "versions", isVersion));
}

function allIn(parent: Json, field: string, holds: (item: Json) => boolean): boolean {
  const list = valueAt(parent, field);
  return isObject(parent) && (list === undefined || (Array.isArray(list) && list.every(holds)));
}
