// Reads some objects of a resource with few requests, and without reading the many that are not ours.

import pMap from "p-map";
import { groupBy } from "../../lib/collections.ts";
import { ifFound } from "../../lib/errors.ts";
import { idOf, type KubeObject, parseId } from "../../lib/kube/object.ts";
import { type ApiClient, callForObject } from "./client.ts";
import { pathOf, type Resource } from "./discovery.ts";
import { list } from "./list.ts";

export interface Choice {
  resource: Resource;
  /** The ids to read. */
  chosen: ReadonlySet<string>;
  /** The ids of all objects that exist, the chosen ones included. */
  existing: readonly string[];
}

/** A list may bring this many objects that are not chosen. Each may have 1 MiB. */
const MOST_UNCHOSEN = 16;
const READS_AT_ONCE = 8;

/** One that has been deleted in the meantime is left out. */
export async function readChosen(
  client: ApiClient,
  { resource, chosen, existing }: Choice,
  signal: AbortSignal,
): Promise<KubeObject[]> {
  async function readOne(id: string): Promise<KubeObject[]> {
    const object = await ifFound(callForObject(client, { path: pathOf(resource, parseId(id)) }, signal));
    return object ? [object] : [];
  }
  async function readNamespace(namespace: string | undefined): Promise<KubeObject[]> {
    const keeps = (object: KubeObject) => chosen.has(idOf(object));
    return (await list(client, { type: resource, path: pathOf(resource, { namespace }), keeps }, signal)).objects;
  }

  const reads = [...groupBy(existing, (id) => parseId(id).namespace)].flatMap(([namespace, ids]) => {
    const ours = ids.filter((id) => chosen.has(id));
    const isWorthListing = ours.length > 1 && ids.length - ours.length <= MOST_UNCHOSEN;
    return isWorthListing ? [() => readNamespace(namespace)] : ours.map((id) => () => readOne(id));
  });
  return (await pMap(reads, (read) => read(), { concurrency: READS_AT_ONCE })).flat();
}
