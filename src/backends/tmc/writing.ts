import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, orApiError } from "../../lib/errors.ts";
import { objectAt, sameJson } from "../../lib/json.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { idOf } from "../../lib/kube/object.ts";
import type { TmcClient } from "./client.ts";
import { POOLS } from "./objects.ts";
import { asReturned, overlayCluster } from "./overlay.ts";
import type { Reading } from "./reading.ts";
import { clusterPath, readCluster } from "./reading.ts";
import type { LastWrite } from "./records.ts";
import { partsOf, recordOf } from "./records.ts";
import { clusterBody, poolBody } from "./shapes.ts";

/** A pool that is created sooner after its cluster gets the variable nodePoolLabels twice. */
const POOL_DELAY_MS = 30_000;

export interface Writing {
  client: TmcClient;
  desired: KubeObject;
  last: LastWrite | undefined;
  signal: AbortSignal;
}

/** Each call does only what the live cluster still lacks, so a pass may be cut between any two. */
export async function updateCluster(
  { client, desired, last, signal }: Writing,
  { object: live, meta, ageMs }: Reading,
): Promise<void> {
  const path = clusterPath(idOf(desired));
  const merged = overlayCluster(live, last?.fields, desired);
  const [now, seen, next] = [
    partsOf(live),
    partsOf(overlayCluster(live, last?.fields, asReturned(live, desired))),
    partsOf(merged),
  ];
  const { sent } = recordOf(desired);
  // Where only withheld values differ, they are sent if git has changed that part.
  const isDue = (part: string) => !sameJson(now[part], (last?.sent[part] === sent[part] ? seen : next)[part]);
  const poolPath = (name: string) => `${path}/nodepools/${encodeURIComponent(name)}`;
  const [wanted, existing] = [Object.keys(objectAt(desired, ...POOLS)), Object.keys(objectAt(live, ...POOLS))];

  if (isDue("")) await client.replace(path, clusterBody(merged, meta), signal);
  const added = wanted.filter((name) => !existing.includes(name));
  if (added.length > 0 && ageMs < POOL_DELAY_MS) await sleep(POOL_DELAY_MS - Math.max(0, ageMs), undefined, { signal });
  for (const name of added) await aboutPool(name, client.create(poolPath(name), poolBody(merged, name), signal));
  for (const name of wanted.filter((each) => existing.includes(each) && isDue(each)))
    await aboutPool(name, client.replace(poolPath(name), poolBody(merged, name), signal));
  for (const name of existing.filter((each) => !wanted.includes(each)))
    await aboutPool(name, client.remove(poolPath(name), signal));
}

export async function createCluster(writing: Writing): Promise<void> {
  const { client, desired, signal } = writing;
  const id = idOf(desired);
  await client.create(clusterPath(id), clusterBody(desired), signal);
  const created = await readCluster(client, id, true, signal);
  if (!created) throw new ApiError(409, "it was created, and cannot be read yet");
  await updateCluster({ ...writing, last: recordOf(desired) }, { ...created, ageMs: created.ageMs || 0 });
}

async function aboutPool(name: string, call: Promise<void>): Promise<void> {
  const result = await orApiError(call);
  if (result instanceof ApiError)
    throw new ApiError(result.status, `node pool ${name}: ${result.message}`, `node pool ${name}: ${result.summary}`);
}
