// Defines JSON values, and reads, copies, compares and prints them without changing them.

/** A bigint holds a 64-bit integer that kubectl keeps exactly, but that a JavaScript number would round. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };
/** The way to a value: a string is a key of a map, and a number is an index in a list. */
export type Path = readonly (string | number)[];

/** Tells whether a value is a map. Lists and null are not. */
export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Returns the value at a path, or undefined. Inherited properties such as `constructor` do not count. */
export function valueAt(root: Json | undefined, ...path: Path): Json | undefined {
  let value = root;
  for (const step of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, step)) return undefined;
    value = (value as JsonObject)[step];
  }
  return value;
}

export function stringAt(root: Json | undefined, ...path: Path): string | undefined {
  const value = valueAt(root, ...path);
  return typeof value === "string" ? value : undefined;
}

export function numberAt(root: Json | undefined, ...path: Path): number | undefined {
  const value = valueAt(root, ...path);
  return typeof value === "number" ? value : undefined;
}

/** Returns the list at a path, or an empty list if there is none. */
export function listAt(root: Json | undefined, ...path: Path): Json[] {
  const value = valueAt(root, ...path);
  return Array.isArray(value) ? value : [];
}

/** Returns the map at a path, or an empty map if there is none. */
export function objectAt(root: Json | undefined, ...path: Path): JsonObject {
  const value = valueAt(root, ...path);
  return isObject(value) ? value : {};
}

/** The items of a list with their indexes, or the fields of a map. Any other value has none. */
export function childrenOf(value: Json | undefined): [step: string | number, child: Json][] {
  return Array.isArray(value) ? [...value.entries()] : Object.entries(objectAt(value));
}

type Change = (child: Json, key: string | number) => Json | undefined;

/**
 * Applies `change` to each child of a list or map, and drops the children for which it returns undefined.
 * If no child changes, the result is the same object and not a copy, so callers can compare with `===`.
 */
export function mapChildren(value: Json, change: Change): Json {
  if (typeof value !== "object" || value === null) return value;
  return Array.isArray(value) ? mapItems(value, change) : mapFields(value, change);
}

function mapItems(list: Json[], change: Change): Json[] {
  const mapped = list.map((item, index) => change(item, index));
  const isUnchanged = mapped.every((item, index) => item === list[index]);
  return isUnchanged ? list : mapped.filter((item) => item !== undefined);
}

function mapFields(map: JsonObject, change: Change): JsonObject {
  let copy: JsonObject | undefined;
  for (const key in map) {
    const child = map[key] as Json;
    const mapped = change(child, key);
    if (mapped === child) continue;
    copy ??= { ...map };
    if (mapped === undefined) delete copy[key];
    else copy[key] = mapped;
  }
  return copy ?? map;
}

/** Writes JSON with sorted keys and exact 64-bit integers, so that equal values give equal text. */
export function canonicalJson(value: Json | undefined): string {
  if (typeof value !== "object" || value === null) {
    return typeof value === "bigint" ? String(value) : JSON.stringify(value ?? null);
  }
  let text = "";
  let separator = "";
  if (Array.isArray(value)) {
    for (const item of value) {
      text += `${separator}${canonicalJson(item)}`;
      separator = ",";
    }
    return `[${text}]`;
  }
  for (const key of Object.keys(value).sort()) {
    text += `${separator}${JSON.stringify(key)}:${canonicalJson(value[key])}`;
    separator = ",";
  }
  return `{${text}}`;
}

/** Compares two values deeply. The order of keys does not matter, and undefined equals null. */
export function sameJson(a: Json | undefined, b: Json | undefined): boolean {
  return a === b || canonicalJson(a) === canonicalJson(b);
}

/** Matches a key that can be written after a dot, without quotes. */
const PLAIN_KEY = /^[\w$-]+$/;

/** Writes a path as people do, such as `spec.containers[0].image`. */
export function formatPath(path: Path): string {
  return path
    .map((step, index) => {
      if (typeof step === "number") return `[${step}]`;
      if (!PLAIN_KEY.test(step)) return `[${JSON.stringify(step)}]`;
      return index === 0 ? step : `.${step}`;
    })
    .join("");
}

/** Returns the paths at which two values differ, each starting with `path`. Lists of unequal length count as one. */
export function changedPaths(a: Json | undefined, b: Json | undefined, path: Path): Path[] {
  if (Array.isArray(a) && Array.isArray(b) && a.length === b.length) {
    return a.flatMap((item, index) => changedPaths(item, b[index], [...path, index]));
  }
  const keys = isMapOrAbsent(a) && isMapOrAbsent(b) ? Object.keys({ ...a, ...b }) : [];
  if (keys.length === 0) return sameJson(a, b) ? [] : [path];
  return keys.flatMap((key) => changedPaths(valueAt(a, key), valueAt(b, key), [...path, key]));
}

function isMapOrAbsent(value: Json | undefined): value is JsonObject | undefined {
  return value === undefined || isObject(value);
}

/** Returns undefined if the text is not JSON. The parser's error is dropped, because it may quote a secret. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Tells whether `path` equals `start` or leads to something below it. */
export function startsWith(path: Path, start: Path): boolean {
  return start.every((step, index) => path[index] === step);
}
