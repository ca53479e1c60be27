// Merges two sets of a chart's values as kustomize does, which treats null otherwise than Helm.

import { isObject, type Json, objectAt, valueAt } from "../../lib/json.ts";

/** A null in `winner` only takes the key out of the result, so the chart's default applies again. */
export function mergeValues(loser: Json | undefined, winner: Json): Json {
  if (!isObject(winner)) return winner;
  const merged = new Map(Object.entries(objectAt(loser)));
  for (const [key, value] of Object.entries(winner)) {
    if (value === null) merged.delete(key);
    else merged.set(key, mergeValues(valueAt(loser, key), value));
  }
  return Object.fromEntries(merged);
}
