/** A bigint is an integer that kubectl keeps exactly but a JavaScript number cannot. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };
export type Path = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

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

/** The list at a path, or an empty one. */
export function listAt(root: Json | undefined, ...path: Path): Json[] {
  const value = valueAt(root, ...path);
  return Array.isArray(value) ? value : [];
}

/** The map at a path, or an empty one. */
export function objectAt(root: Json | undefined, ...path: Path): JsonObject {
  const value = valueAt(root, ...path);
  return isObject(value) ? value : {};
}

type Change = (child: Json, key: string | number) => Json | undefined;

/** Maps the children of a list or map, dropping those mapped to undefined. Unchanged values keep their identity. */
export function mapChildren(value: Json, change: Change): Json {
  if (typeof value !== "object" || value === null) return value;
  return Array.isArray(value) ? mapItems(value, change) : mapFields(value, change);
}

function mapItems(list: Json[], change: Change): Json[] {
  const mapped = list.map((item, index) => change(item, index));
  return mapped.every((item, index) => item === list[index]) ? list : mapped.filter((item) => item !== undefined);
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

/** JSON with sorted keys and exact 64-bit integers, so that equal values give equal text. */
export function canonicalJson(value: Json | undefined): string {
  if (typeof value !== "object" || value === null)
    return typeof value === "bigint" ? String(value) : JSON.stringify(value ?? null);
  let text = "";
  if (Array.isArray(value)) {
    for (const item of value) text += `${text && ","}${canonicalJson(item)}`;
    return `[${text}]`;
  }
  for (const key of Object.keys(value).sort())
    text += `${text && ","}${JSON.stringify(key)}:${canonicalJson(value[key])}`;
  return `{${text}}`;
}

export function sameJson(a: Json | undefined, b: Json | undefined): boolean {
  return a === b || canonicalJson(a) === canonicalJson(b);
}

/** A path as people write it: `spec.containers[0].image`. */
export function formatPath(path: Path): string {
  return path
    .map((step, index) => {
      if (typeof step === "number") return `[${step}]`;
      if (!/^[\w$-]+$/.test(step)) return `[${JSON.stringify(step)}]`;
      return index === 0 ? step : `.${step}`;
    })
    .join("");
}

/** Where two values differ. Lists of different lengths differ as a whole. */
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

/** Undefined if it is not JSON. The parser's own error would quote the text, which may hold a secret. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function startsWith(path: Path, start: Path): boolean {
  return start.every((step, index) => path[index] === step);
}
