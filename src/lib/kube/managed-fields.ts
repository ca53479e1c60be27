// The notation of `managedFields`.

import type { Json } from "../json.ts";
import { isObject, sameJson, valueAt } from "../json.ts";

export function owns(fields: Json | undefined, value: Json | undefined, [step, ...rest]: readonly string[]): boolean {
  if (!isObject(fields) || value === undefined) return false;
  // A node without children is owned as a whole.
  if (step === undefined || Object.keys(fields).length === 0) return true;
  const child = valueAt(value, step);
  const key = Array.isArray(value) ? Object.keys(fields).find((each) => namesItem(each, child)) : `f:${step}`;
  return key !== undefined && owns(fields[key], child, rest);
}

/** List items are named by value (`v:`) or by their key fields (`k:`), of which git may leave some to a default. */
export function namesItem(key: string, item: Json | undefined, mayDefault = false): boolean {
  if (key.startsWith("v:")) return sameJson(JSON.parse(key.slice(2)), item);
  if (!key.startsWith("k:")) return false;
  return Object.entries(JSON.parse(key.slice(2))).every(
    ([field, value]) => (valueAt(item, field) ?? (mayDefault ? value : undefined)) === value,
  );
}
