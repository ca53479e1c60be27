import { isObject, type Json, type JsonObject, mapChildren } from "../../lib/json.ts";

// A small server-side apply: maps are merged key by key, and lists are replaced whole.

/** Which fields an object sets, in the notation of `managedFields`. It holds no values. */
export function fieldsOf(value: Json): JsonObject {
  return Object.fromEntries(
    Object.entries(isObject(value) ? value : {}).map(([key, child]) => [`f:${key}`, fieldsOf(child)]),
  );
}

/** `live` without the fields that were `owned`, and with those of `desired`. Fields keep their order. */
export function merge(live: Json | undefined, owned: Json | undefined, desired: Json): Json {
  if (!isObject(live) || !isObject(desired)) return desired;
  const kept = mapChildren(live, (child, key) => {
    const wasOurs = isObject(owned) ? owned[`f:${key}`] : undefined;
    if (Object.hasOwn(desired, key)) return merge(child, wasOurs, desired[key] ?? null);
    if (wasOurs === undefined) return child;
    const rest = merge(child, wasOurs, {});
    return Object.keys(rest ?? {}).length > 0 ? rest : undefined;
  });
  return { ...desired, ...(kept as JsonObject) };
}
