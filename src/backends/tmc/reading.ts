import { ApiError, orApiError } from "../../lib/errors.ts";
import type { JsonObject } from "../../lib/json.ts";
import { isObject, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { parseId } from "../../lib/kube/object.ts";
import type { TmcClient } from "./client.ts";
import type { TmcStatus } from "./objects.ts";
import { scopeOf } from "./objects.ts";
import { conditionsOf, isLeaving, poolNameOf, toClass, toObject } from "./shapes.ts";

/** What one look at a cluster or class found. */
export interface Reading {
  object: KubeObject;
  /** The cluster's `meta`, as the API gave it. */
  meta: JsonObject;
  /** By the server's clock. NaN if it does not say. */
  ageMs: number;
}

function basePath(id: string): string {
  const { managementClusterName, provisionerName } = scopeOf(parseId(id).namespace);
  return `/v1alpha1/managementclusters/${encodeURIComponent(managementClusterName)}/provisioners/${encodeURIComponent(provisionerName)}`;
}

export function clusterPath(id: string): string {
  return `${basePath(id)}/tanzukubernetesclusters/${encodeURIComponent(parseId(id).name)}`;
}

export async function readClass(client: TmcClient, id: string, signal: AbortSignal): Promise<Reading | undefined> {
  const { name } = parseId(id);
  const classes = await client.list(
    `${basePath(id)}/clusterclasses?searchScope.name=${encodeURIComponent(name)}`,
    "clusterClasses",
    signal,
  );
  const found = classes.find((each) => stringAt(each, "fullName", "name") === name);
  return found && { object: toClass(id, found), meta: {}, ageMs: Number.NaN };
}

export async function readCluster(
  client: TmcClient,
  id: string,
  early: boolean,
  signal: AbortSignal,
): Promise<Reading | undefined> {
  const reply = await client.get(clusterPath(id), signal);
  if (!reply) return undefined;
  const cluster = valueAt(reply.body, "tanzuKubernetesCluster");
  if (!isObject(cluster)) throw new ApiError(502, "Mission Control's answer holds no cluster");
  const pools = isLeaving(cluster) ? [] : await client.list(`${clusterPath(id)}/nodepools`, "nodepools", signal);
  const status: TmcStatus = {
    phase: stringAt(cluster, "status", "phase") ?? "",
    conditions: conditionsOf(cluster),
    pools: Object.fromEntries(pools.map((pool) => [poolNameOf(pool), poolStatus(pool)])),
    early,
    ...(!early && !isLeaving(cluster) && (await readReadiness(client, id, signal))),
  };
  const meta = objectAt(cluster, "meta");
  const ageMs = Date.parse(reply.headers.date ?? "") - Date.parse(String(meta.creationTime));
  return { object: { ...toObject(id, { cluster, pools }), status }, meta, ageMs };
}

function poolStatus(pool: JsonObject): TmcStatus["pools"][string] {
  const message = conditionsOf(pool).find(({ status }) => status === "FALSE")?.message ?? "";
  return { phase: stringAt(pool, "status", "phase") ?? "", message };
}

/** Of the kubeconfig only the status is kept. A refusal here leaves the cluster unready, but still managed. */
async function readReadiness(
  client: TmcClient,
  id: string,
  signal: AbortSignal,
): Promise<Pick<TmcStatus, "agent" | "kubeconfig">> {
  const { namespace, name } = parseId(id);
  const query = new URLSearchParams(
    Object.entries(scopeOf(namespace)).map(([key, value]): [string, string] => [`fullName.${key}`, value]),
  );
  const path = `/v1alpha1/clusters/${encodeURIComponent(name)}`;

  const summary = await orApiError(client.get(`${path}?${query}`, signal));
  if (summary instanceof ApiError) return { agent: { phase: "unknown", health: summary.message } };
  if (!summary) return {};
  const [phase = "", health = ""] = ["phase", "health"].map((field) =>
    stringAt(summary.body, "cluster", "status", field),
  );
  if (phase !== "READY") return { agent: { phase, health } };

  const reply = await orApiError(client.get(`${path}/kubeconfig?${query}&cli=TANZU_CLI`, signal));
  const [status = "", message = ""] =
    reply instanceof ApiError ? ["", reply.message] : ["status", "msg"].map((field) => stringAt(reply?.body, field));
  return { agent: { phase, health }, kubeconfig: { status, message } };
}
