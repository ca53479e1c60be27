import { type Json, type JsonObject, mapChildren, type Path, valueAt } from "./json.ts";

// Fields are named by JSON Pointers in which `*` stands for every key or list item.

export const MASK = "(hidden)";
/** Searching text for shorter secrets would blank ordinary words. */
export const SHORTEST_SECRET = 6;

export function toPointer(path: Path): string {
  return path.map((step) => `/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

export function parsePointer(pointer: string): string[] {
  return pointer.split("/").slice(1).map(unescaped);
}

function unescaped(step: string): string {
  return step.includes("~") ? step.replaceAll("~1", "/").replaceAll("~0", "~") : step;
}

/** The paths that the pointers select in a value. */
export function findFields(root: Json, pointers: readonly string[]): Path[] {
  const found: Path[] = [];
  for (const pointer of pointers) follow(root, pointer, [], found);
  return found;
}

/** Most pointers lead nowhere, so each is read only as far as it goes. */
function follow(value: Json | undefined, rest: string, path: Path, found: Path[]): void {
  if (value !== undefined && !rest.startsWith("/")) found.push(path);
  if (typeof value !== "object" || value === null || !rest.startsWith("/")) return;
  const slash = rest.indexOf("/", 1);
  const end = slash < 0 ? rest.length : slash;
  const step = unescaped(rest.slice(1, end));
  for (const key of step === "*" ? Object.keys(value) : [step]) {
    if (Object.hasOwn(value, key))
      follow((value as JsonObject)[key], rest.slice(end), [...path, Array.isArray(value) ? Number(key) : key], found);
  }
}

/** A copy with one field set, or removed if undefined. Missing maps on the way are made; missing list items are not. */
export function withField<T extends Json>(root: T, path: Path, value: Json | undefined): T {
  return put(root, path, value) as T;
}

function put(parent: Json | undefined, [step, ...rest]: Path, value: Json | undefined): Json | undefined {
  if (step === undefined) return value;
  if (valueAt(parent, step) !== undefined) {
    return mapChildren(parent as Json, (child, key) => (key === step ? put(child, rest, value) : child));
  }
  const child = typeof step === "number" || Array.isArray(parent) ? undefined : put(undefined, rest, value);
  return child === undefined ? parent : { ...(parent as JsonObject | undefined), [step]: child };
}

export function withoutFields<T extends Json>(root: T, pointers: readonly string[]): T {
  // Last first, so that removing a list item does not move the next one.
  return findFields(root, pointers).reduceRight((value, path) => withField(value, path, undefined), root);
}

export function maskFields<T extends Json>(root: T, pointers: readonly string[]): T {
  return findFields(root, pointers).reduce((value, path) => withField(value, path, MASK), root);
}
