// Mission Control has no server-side apply. This is ours: git's fields laid over the live ones.

import type { Json, JsonObject } from "../../lib/json.ts";
import { isObject, mapChildren, objectAt, sameJson, valueAt } from "../../lib/json.ts";
import { withField } from "../../lib/json-pointer.ts";
import type { KubeObject } from "../../lib/kube/object.ts";
import { POOLS, withheldPaths } from "./objects.ts";

/** Which fields a value sets. It holds no values. */
export function fieldsOf(value: Json): JsonObject {
  const children = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return Object.fromEntries(children.map(([key, child]) => [key, fieldsOf(child)]));
}

/** `live` with the fields of `desired`, and without those that we set before (`owned`) and git has dropped. */
export function overlay(live: Json | undefined, owned: Json | undefined, desired: Json): Json {
  if (Array.isArray(live) && Array.isArray(desired)) {
    // Items have no names to match them by, so a list that differs at all is replaced whole.
    const isSame =
      live.length === desired.length &&
      desired.every((item, index) => sameJson(overlay(live[index], valueAt(owned, index), item), live[index]));
    return isSame ? live : desired;
  }
  if (!isObject(live) || !isObject(desired)) return desired;
  const kept = mapChildren(live, (child, key) => {
    const wasOurs = valueAt(owned, key);
    if (Object.hasOwn(desired, key)) return overlay(child, wasOurs, desired[key] ?? null);
    if (wasOurs === undefined) return child;
    const rest = SHARED_MAPS.includes(String(key)) ? objectAt(overlay(child, wasOurs, {})) : {};
    return Object.keys(rest).length > 0 ? rest : undefined;
  });
  return { ...desired, ...(kept as JsonObject) };
}

/** The server writes into these too, so dropping one from git removes only our entries. */
const SHARED_MAPS = ["labels", "annotations", "metadata", "overrides", "network"];

/** The whole cluster. Pools are always those of git: one that git lacks is drift. */
export function overlayCluster(live: KubeObject, owned: Json | undefined, desired: KubeObject): KubeObject {
  const merged = overlay(live, owned, desired) as KubeObject;
  const pools = Object.keys(objectAt(desired, ...POOLS)).map((name) => [name, valueAt(merged, ...POOLS, name)]);
  return withField(merged, POOLS, Object.fromEntries(pools));
}

/** `desired` as the server would give it back. */
export function asReturned(live: KubeObject, desired: KubeObject): KubeObject {
  return withheldPaths(live, desired).reduce(
    (result, path) => withField(result, path, valueAt(live, ...path)),
    desired,
  );
}
