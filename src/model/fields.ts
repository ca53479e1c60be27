import { type Json, type JsonObject, mapChildren, type Path, valueAt } from "./json.ts";

// Fields are named by JSON Pointers in which `*` stands for every key or list item.

export const MASK = "(hidden)";
/** Searching text for shorter secrets would blank ordinary words. */
export const SHORTEST_SECRET = 6;

export function toPointer(path: Path): string {
  return path.map((step) => `/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

export function parsePointer(pointer: string): string[] {
  const steps = pointer.split("/").slice(1);
  return pointer.includes("~") ? steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~")) : steps;
}

/** The paths that the pointers select in a value. */
export function findFields(root: Json, pointers: readonly string[]): Path[] {
  return pointers.flatMap((pointer) => expand(root, parsePointer(pointer), []));
}

function expand(value: Json | undefined, [step, ...rest]: string[], path: Path): Path[] {
  if (step === undefined) return value === undefined ? [] : [path];
  if (typeof value !== "object" || value === null) return [];
  const keys = step === "*" ? Object.keys(value) : [step];
  return keys.flatMap((key) => expand(valueAt(value, key), rest, [...path, Array.isArray(value) ? Number(key) : key]));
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
