import { compareText } from "../../model/collections.ts";
import { parsePointer } from "../../model/fields.ts";
import { isObject, type Json, sameJson, valueAt } from "../../model/json.ts";
import { FIELD_MANAGER, type KubeObject } from "../../model/object.ts";

/** The latest other manager that owns one of the fields. Nothing records who removed a field. */
export function whoChanged(live: KubeObject, pointers: readonly string[]): string | undefined {
  return (live.metadata.managedFields ?? [])
    .filter(({ manager }) => manager !== FIELD_MANAGER)
    .sort((a, b) => compareText(b.time ?? "", a.time ?? ""))
    .find(({ fieldsV1 }) => pointers.some((pointer) => owns(fieldsV1, live, parsePointer(pointer))))?.manager;
}

function owns(fields: Json | undefined, value: Json | undefined, [step, ...rest]: readonly string[]): boolean {
  if (!isObject(fields) || value === undefined) return false;
  // A node without children is owned as a whole.
  if (step === undefined || Object.keys(fields).length === 0) return true;
  const child = valueAt(value, step);
  const key = Array.isArray(value) ? Object.keys(fields).find((each) => namesItem(each, child)) : `f:${step}`;
  return key !== undefined && owns(fields[key], child, rest);
}

/** List items are named by value (`v:`) or by their key fields (`k:`). */
function namesItem(key: string, item: Json | undefined): boolean {
  if (key.startsWith("v:")) return sameJson(JSON.parse(key.slice(2)), item);
  if (!key.startsWith("k:")) return false;
  return Object.entries(JSON.parse(key.slice(2))).every(([field, value]) => valueAt(item, field) === value);
}
