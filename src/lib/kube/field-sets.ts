// Names the fields of an object as `metadata.managedFields` does: a list item by its key, and not by its position.

import { canonicalJson, isObject, type Json, type JsonObject, objectAt, type Path, valueAt } from "../json.ts";
import { FIELD_PREFIX, KEY_PREFIX, namesItem, stepInto, VALUE_PREFIX } from "./managed-fields.ts";
import type { KubeObject, ManagerEntry } from "./object.ts";

/** The way to a field in the FieldsV1 notation, such as `["f:spec", "f:ports", 'k:{"port":80}']`. */
export type FieldKeys = readonly string[];

/** One field of one object. */
export interface Field {
  path: Path;
  keys: FieldKeys;
  value: Json;
  /** What any manager owns below it. This is all that tells how the items of its lists are keyed. */
  owned: Json | undefined;
}

/** In a field set, this key says that the field itself is owned, and not only what is below it. */
const ITSELF = ".";

/** The keys of a field set that name what is below it. */
export function keysBelow(owned: Json | undefined): string[] {
  return Object.keys(objectAt(owned)).filter((key) => key !== ITSELF);
}

export function rootField(object: KubeObject): Field {
  const sets = (object.metadata.managedFields ?? []).map(({ fieldsV1 }) => fieldsV1);
  return { path: [], keys: [], value: object, owned: sets.reduce(unionOfFieldSets, {}) };
}

/** A scalar has no children, and neither has a list that is replaced as a whole. */
export function childrenOf({ path, keys, value, owned }: Field): Field[] {
  function child(step: string | number, key: string, childValue: Json): Field {
    return { path: [...path, step], keys: [...keys, key], value: childValue, owned: valueAt(owned, key) };
  }

  if (isObject(value)) return Object.entries(value).map(([name, each]) => child(name, FIELD_PREFIX + name, each));
  const itemKeys = keysBelow(owned);
  const [example] = itemKeys;
  if (!Array.isArray(value) || example === undefined) return [];
  return value.map((item, index) =>
    child(index, itemKeys.find((key) => namesItem(key, item)) ?? keyLike(example, item), item),
  );
}

/** The field itself if it passes the test, or else the outermost fields below it that do. */
export function outermostWhere(field: Field, test: (field: Field) => boolean): Field[] {
  return test(field) ? [field] : childrenOf(field).flatMap((child) => outermostWhere(child, test));
}

/** The key of an item that nobody owns, made of the same fields as another item's. */
function keyLike(example: string, item: Json): string {
  if (example.startsWith(VALUE_PREFIX)) return VALUE_PREFIX + canonicalJson(item);
  const names = Object.keys(JSON.parse(example.slice(KEY_PREFIX.length)));
  return (
    KEY_PREFIX +
    canonicalJson(Object.fromEntries(Object.entries(objectAt(item)).filter(([name]) => names.includes(name))))
  );
}

/** The value of that field in any version of the object. Null counts as absent. */
export function valueOfField(object: Json | undefined, keys: FieldKeys): Json | undefined {
  return keys.reduce((value, key) => valueAt(value, stepInto(value, key)), object) ?? undefined;
}

/** Undefined if the object does not have the field. */
export function pathOfField(object: Json, keys: FieldKeys): Path | undefined {
  const path: (string | number)[] = [];
  for (const key of keys) path.push(stepInto(valueAt(object, ...path), key));
  return valueAt(object, ...path) === undefined ? undefined : path;
}

/** The managers that write to the object itself, and not to a subresource such as `status` or `scale`. */
export function directManagers({ metadata }: KubeObject): ManagerEntry[] {
  return (metadata.managedFields ?? []).filter(({ subresource }) => !subresource);
}

/** The managers that own the field, or anything below it. */
export function ownersOf({ metadata }: KubeObject, keys: FieldKeys): ManagerEntry[] {
  return (metadata.managedFields ?? []).filter(({ fieldsV1 }) => valueAt(fieldsV1, ...keys) !== undefined);
}

export function fieldSetOf(fields: readonly FieldKeys[]): Json {
  const sets = fields.map((keys) => keys.reduceRight<Json>((below, key) => ({ [key]: below }), { [ITSELF]: {} }));
  return sets.reduce(unionOfFieldSets, {});
}

export function unionOfFieldSets(a: Json | undefined, b: Json | undefined): Json {
  const keys = Object.keys({ ...objectAt(a), ...objectAt(b) });
  return Object.fromEntries(keys.map((key) => [key, unionOfFieldSets(valueAt(a, key), valueAt(b, key))]));
}

/** A key that is left with nothing below it is dropped too. It would otherwise mean that the whole value is owned. */
export function withoutField(owned: Json | undefined, [key = "", ...below]: FieldKeys): JsonObject {
  const { [key]: child, ...rest } = objectAt(owned);
  if (child === undefined || below.length === 0) return rest;
  if (valueAt(child, ...below) === undefined) return objectAt(owned);
  const left = withoutField(child, below);
  return Object.keys(left).length > 0 ? { ...rest, [key]: left } : rest;
}
