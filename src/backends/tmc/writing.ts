// Creates and updates a cluster in Mission Control, with one request for the cluster and one for each node pool.

import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, orApiError } from "../../lib/errors.ts";
import { objectAt, sameJson } from "../../lib/json.ts";
import { idOf, type KubeObject } from "../../lib/kube/object.ts";
import type { TmcClient } from "./client.ts";
import { POOLS } from "./objects.ts";
import { asReturned, overlayCluster } from "./overlay.ts";
import { clusterPath, type LiveResource, readCluster } from "./reading.ts";
import { CLUSTER_PART, type LastWrite, lastWriteOf, partsOf } from "./records.ts";
import { clusterBody, poolBody } from "./shapes.ts";

/** If a pool is created sooner than this after its cluster, it gets the variable nodePoolLabels twice. */
const POOL_DELAY_MS = 30_000;

export interface ClusterWrite {
  client: TmcClient;
  desired: KubeObject;
  lastWrite: LastWrite | undefined;
  signal: AbortSignal;
}

/** Sends only the requests that the live cluster still needs. A pass can therefore stop between any two of them. */
export async function updateCluster(write: ClusterWrite, { object: live, meta, ageMs }: LiveResource): Promise<void> {
  const { client, desired, lastWrite, signal } = write;
  const path = clusterPath(idOf(desired));
  const poolPath = (name: string) => `${path}/nodepools/${encodeURIComponent(name)}`;
  const merged = overlayCluster(live, lastWrite?.fields, desired);
  const needsWrite = compareParts(write, live, merged);

  const desiredPools = Object.keys(objectAt(desired, ...POOLS));
  const livePools = Object.keys(objectAt(live, ...POOLS));
  const addedPools = desiredPools.filter((name) => !livePools.includes(name));
  const changedPools = desiredPools.filter((name) => livePools.includes(name) && needsWrite(name));
  const removedPools = livePools.filter((name) => !desiredPools.includes(name));

  if (needsWrite(CLUSTER_PART)) await client.replace(path, clusterBody(merged, meta), signal);
  if (addedPools.length > 0 && ageMs < POOL_DELAY_MS) {
    await sleep(POOL_DELAY_MS - Math.max(0, ageMs), undefined, { signal });
  }
  for (const name of addedPools) {
    await namePoolInError(name, client.create(poolPath(name), poolBody(merged, name), signal));
  }
  for (const name of changedPools) {
    await namePoolInError(name, client.replace(poolPath(name), poolBody(merged, name), signal));
  }
  for (const name of removedPools) {
    await namePoolInError(name, client.remove(poolPath(name), signal));
  }
}

/**
 * Returns a function that tells whether a part of the cluster must be written. A withheld value always differs from
 * the live one, so it counts as a difference only if git has changed that part since our last write.
 */
function compareParts(
  { desired, lastWrite }: ClusterWrite,
  live: KubeObject,
  merged: KubeObject,
): (part: string) => boolean {
  const liveParts = partsOf(live);
  const mergedParts = partsOf(merged);
  const returnedParts = partsOf(overlayCluster(live, lastWrite?.fields, asReturned(live, desired)));
  const desiredDigests = lastWriteOf(desired).sent;
  return (part) => {
    const isChangedInGit = lastWrite?.sent[part] !== desiredDigests[part];
    const expected = isChangedInGit ? mergedParts[part] : returnedParts[part];
    return !sameJson(liveParts[part], expected);
  };
}

/** Creates the cluster without its node pools, and then adds them as an update does. */
export async function createCluster(write: ClusterWrite): Promise<void> {
  const { client, desired, signal } = write;
  const id = idOf(desired);
  await client.create(clusterPath(id), clusterBody(desired), signal);
  const created = await readCluster(client, id, { early: true }, signal);
  if (!created) throw new ApiError(409, "it was created, and cannot be read yet");
  // Even if the server does not tell the cluster's age, we know that it is new.
  const ageMs = Number.isNaN(created.ageMs) ? 0 : created.ageMs;
  await updateCluster({ ...write, lastWrite: lastWriteOf(desired) }, { ...created, ageMs });
}

async function namePoolInError(name: string, call: Promise<void>): Promise<void> {
  const result = await orApiError(call);
  if (result instanceof ApiError) {
    throw new ApiError(result.status, `node pool ${name}: ${result.message}`, `node pool ${name}: ${result.summary}`);
  }
}
