// Reads the FieldsV1 notation of `metadata.managedFields`, which says which fields a manager owns.

import { isObject, type Json, type JsonObject, listAt, sameJson, valueAt } from "../json.ts";
import { FIELD_MANAGER, type KubeObject, type ManagerEntry } from "./object.ts";

/** This prefix is followed by the name of a field. */
export const FIELD_PREFIX = "f:";
/** This prefix is followed by the whole value of a list item, as JSON. */
export const VALUE_PREFIX = "v:";
/** This prefix is followed by the key fields of a list item, as JSON. */
export const KEY_PREFIX = "k:";

/** Tells whether a manager's `fields` cover the path within `value`, or anything below that path. */
export function owns(fields: Json | undefined, value: Json | undefined, path: readonly string[]): boolean {
  if (!isObject(fields) || value === undefined) return false;
  const [step, ...rest] = path;
  if (step === undefined) return true;
  const keys = Object.keys(fields);
  // A node without children is owned as a whole.
  if (keys.length === 0) return true;
  const child = valueAt(value, step);
  const key = Array.isArray(value) ? keys.find((each) => namesItem(each, child)) : `${FIELD_PREFIX}${step}`;
  return key !== undefined && owns(fields[key], child, rest);
}

/**
 * Tells whether a FieldsV1 key refers to this list item. With `mayDefault`, a key field that the item lacks counts
 * as a match, because a manifest may leave it to the server's default, as with the protocol of a port.
 */
export function namesItem(key: string, item: Json | undefined, mayDefault = false): boolean {
  if (key.startsWith(VALUE_PREFIX)) return sameJson(JSON.parse(key.slice(VALUE_PREFIX.length)), item);
  if (!key.startsWith(KEY_PREFIX)) return false;
  const keyFields = JSON.parse(key.slice(KEY_PREFIX.length));
  return Object.entries(keyFields).every(([field, expected]) => {
    const actual = valueAt(item, field);
    if (actual === undefined || actual === null) return mayDefault && (field !== "protocol" || expected === "TCP");
    return actual === expected;
  });
}

/** The field name or list index that a FieldsV1 key stands for in this value. The index is -1 if no item fits. */
export function stepInto(value: Json | undefined, key: string): string | number {
  if (key.startsWith(FIELD_PREFIX)) return key.slice(FIELD_PREFIX.length);
  return listAt(value).findIndex((item) => namesItem(key, item, true));
}

/** Returns the tree of the fields that a value sets, without their values, in the notation of `managedFields`. */
export function fieldsOf(value: Json): JsonObject {
  if (!isObject(value)) return {};
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [FIELD_PREFIX + key, fieldsOf(child)]));
}

/** The server's record of what we have written to a live object, and when. Undefined if we have written nothing. */
export function ourManagerEntry({ metadata }: KubeObject): ManagerEntry | undefined {
  return metadata.managedFields?.find(({ manager }) => manager === FIELD_MANAGER);
}
