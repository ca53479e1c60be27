// Reads a cluster, with its node pools and its readiness, or a cluster class from Mission Control.

import { ApiError, orApiError } from "../../lib/errors.ts";
import { isObject, type JsonObject, objectAt, stringAt, valueAt } from "../../lib/json.ts";
import { type KubeObject, parseId } from "../../lib/kube/object.ts";
import type { TmcClient } from "./client.ts";
import { scopeOf, type TmcStatus } from "./objects.ts";
import { conditionsOf, isDeleting, poolNameOf, toClassObject, toClusterObject } from "./shapes.ts";

/** The result of reading one cluster or cluster class. */
export interface LiveResource {
  object: KubeObject;
  /** The cluster's `meta`, as the API returned it. */
  meta: JsonObject;
  /** The time since its creation, by the server's clock. It is NaN if the server does not tell. */
  ageMs: number;
}

export interface ReadOptions {
  /** The read comes right before or after a write. It skips the readiness, and sets `status.early`. */
  early: boolean;
}

type Readiness = Pick<TmcStatus, "agent" | "kubeconfig">;

function provisionerPath(id: string): string {
  const scope = scopeOf(parseId(id).namespace);
  const managementCluster = encodeURIComponent(scope.managementClusterName);
  const provisioner = encodeURIComponent(scope.provisionerName);
  return `/v1alpha1/managementclusters/${managementCluster}/provisioners/${provisioner}`;
}

/** Returns the URL path of the cluster with this object id. */
export function clusterPath(id: string): string {
  return `${provisionerPath(id)}/tanzukubernetesclusters/${encodeURIComponent(parseId(id).name)}`;
}

/** Returns undefined if the cluster class does not exist. */
export async function readClass(client: TmcClient, id: string, signal: AbortSignal): Promise<LiveResource | undefined> {
  const { name } = parseId(id);
  const path = `${provisionerPath(id)}/clusterclasses?searchScope.name=${encodeURIComponent(name)}`;
  const classes = await client.list(path, "clusterClasses", signal);
  const found = classes.find((each) => stringAt(each, "fullName", "name") === name);
  if (!found) return undefined;
  return { object: toClassObject(id, found), meta: {}, ageMs: Number.NaN };
}

/** Returns undefined if the cluster does not exist. A cluster that is being deleted is returned without its pools. */
export async function readCluster(
  client: TmcClient,
  id: string,
  { early }: ReadOptions,
  signal: AbortSignal,
): Promise<LiveResource | undefined> {
  const reply = await client.get(clusterPath(id), signal);
  if (!reply) return undefined;
  const cluster = valueAt(reply.body, "tanzuKubernetesCluster");
  if (!isObject(cluster)) throw new ApiError(502, "Mission Control's answer holds no cluster");

  const pools = isDeleting(cluster) ? [] : await client.list(`${clusterPath(id)}/nodepools`, "nodepools", signal);
  const readiness = early || isDeleting(cluster) ? {} : await readReadiness(client, id, signal);
  const status: TmcStatus = {
    phase: stringAt(cluster, "status", "phase") ?? "",
    conditions: conditionsOf(cluster),
    pools: Object.fromEntries(pools.map((pool) => [poolNameOf(pool), poolStatus(pool)])),
    early,
    ...readiness,
  };
  const meta = objectAt(cluster, "meta");
  const ageMs = Date.parse(reply.headers.date ?? "") - Date.parse(String(meta.creationTime));
  return { object: { ...toClusterObject(id, { cluster, pools }), status }, meta, ageMs };
}

function poolStatus(pool: JsonObject): TmcStatus["pools"][string] {
  const failing = conditionsOf(pool).find(({ status }) => status === "FALSE");
  return { phase: stringAt(pool, "status", "phase") ?? "", message: failing?.message ?? "" };
}

/**
 * Asks for the state of the cluster's agent, and then whether a kubeconfig is available. The kubeconfig itself is not
 * kept. If the API refuses one of these requests, the cluster counts as not ready, but we still manage it.
 */
async function readReadiness(client: TmcClient, id: string, signal: AbortSignal): Promise<Readiness> {
  const { namespace, name } = parseId(id);
  const scope = scopeOf(namespace);
  const query = new URLSearchParams({
    "fullName.managementClusterName": scope.managementClusterName,
    "fullName.provisionerName": scope.provisionerName,
  });
  const path = `/v1alpha1/clusters/${encodeURIComponent(name)}`;

  const summary = await orApiError(client.get(`${path}?${query}`, signal));
  if (summary instanceof ApiError) return { agent: { phase: "unknown", health: summary.message } };
  if (!summary) return {};
  const agent = {
    phase: stringAt(summary.body, "cluster", "status", "phase") ?? "",
    health: stringAt(summary.body, "cluster", "status", "health") ?? "",
  };
  if (agent.phase !== "READY") return { agent };

  const reply = await orApiError(client.get(`${path}/kubeconfig?${query}&cli=TANZU_CLI`, signal));
  if (reply instanceof ApiError) return { agent, kubeconfig: { status: "", message: reply.message } };
  const kubeconfig = { status: stringAt(reply?.body, "status") ?? "", message: stringAt(reply?.body, "msg") ?? "" };
  return { agent, kubeconfig };
}
