// Imitates server-side apply in a simple way: maps are merged key by key, and lists are replaced as a whole.

import { isObject, type Json, type JsonObject, mapChildren } from "../../lib/json.ts";

/**
 * Returns `live` with the fields of `desired`, and without those that we set before (`owned`) and git has dropped.
 * The fields of `desired` come first, in their order.
 */
export function merge(live: Json | undefined, owned: Json | undefined, desired: Json): Json {
  if (!isObject(live) || !isObject(desired)) return desired;
  const kept = mapChildren(live, (child, key) => {
    const ownedChild = isObject(owned) ? owned[`f:${key}`] : undefined;
    if (Object.hasOwn(desired, key)) return merge(child, ownedChild, desired[key] ?? null);
    // A field that we never set belongs to someone else, and stays.
    if (ownedChild === undefined) return child;
    const entriesOfOthers = merge(child, ownedChild, {});
    return Object.keys(entriesOfOthers ?? {}).length > 0 ? entriesOfOthers : undefined;
  });
  return { ...desired, ...(kept as JsonObject) };
}
