// Lays the fields from git over the live ones, because Mission Control has no server-side apply.

import { isObject, type Json, type JsonObject, mapChildren, objectAt, sameJson, valueAt } from "../../lib/json.ts";
import { withField } from "../../lib/json-pointer.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { POOLS, withheldPaths } from "./objects.ts";

/** The server also writes into these maps. When git drops one of them, only our own entries are removed. */
const SHARED_MAPS = ["labels", "annotations", "metadata", "overrides", "network"];

/** Returns the tree of the fields that a value sets, without their values. */
export function fieldsOf(value: Json): JsonObject {
  if (typeof value !== "object" || value === null) return {};
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, fieldsOf(child)]));
}

/** Returns `live` with the fields of `desired`, and without those that we set before (`owned`) and git has dropped. */
function overlay(live: Json | undefined, owned: Json | undefined, desired: Json): Json {
  if (Array.isArray(live) && Array.isArray(desired)) return overlayList(live, owned, desired);
  if (!isObject(live) || !isObject(desired)) return desired;

  const kept = mapChildren(live, (child, key) => {
    const ownedChild = valueAt(owned, key);
    if (Object.hasOwn(desired, key)) return overlay(child, ownedChild, desired[key] ?? null);
    // A field that we never set belongs to someone else, and stays.
    if (ownedChild === undefined) return child;
    if (!SHARED_MAPS.includes(String(key))) return undefined;
    const entriesOfOthers = objectAt(overlay(child, ownedChild, {}));
    return Object.keys(entriesOfOthers).length > 0 ? entriesOfOthers : undefined;
  });
  return { ...desired, ...(kept as JsonObject) };
}

/** List items have no names to match them by, so a list that differs at all is replaced as a whole. */
function overlayList(live: Json[], owned: Json | undefined, desired: Json[]): Json[] {
  if (live.length !== desired.length) return desired;
  const isSame = desired.every((item, index) => {
    const merged = overlay(live[index], valueAt(owned, index), item);
    return sameJson(merged, live[index]);
  });
  return isSame ? live : desired;
}

/** Overlays a whole cluster. The result has only the node pools that git has, because any other pool is drift. */
export function overlayCluster(live: KubeObject, owned: Json | undefined, desired: KubeObject): KubeObject {
  const merged = overlay(live, owned, desired) as KubeObject;
  const pools = Object.keys(objectAt(desired, ...POOLS)).map((name) => [name, valueAt(merged, ...POOLS, name)]);
  return withField(merged, POOLS, Object.fromEntries(pools));
}

/** Returns `desired` as the server would return it, with an empty value in place of each withheld one. */
export function asReturned(live: KubeObject, desired: KubeObject): KubeObject {
  let returned = desired;
  for (const path of withheldPaths(live, desired)) {
    returned = withField(returned, path, valueAt(live, ...path));
  }
  return returned;
}
