import { memoized } from "./collections.ts";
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

/** The same few pointers are followed in every object. */
const stepsOf = memoized(parsePointer, new Map());

/** The paths that the pointers select in a value. */
export function findFields(root: Json, pointers: readonly string[]): Path[] {
  const found: Path[] = [];
  for (const pointer of pointers) {
    const steps = stepsOf(pointer);
    if (mayLeadSomewhere(root, steps)) follow(root, steps, [], found);
  }
  return found;
}

/** Most pointers lead nowhere, and this finds that out without building a path. */
function mayLeadSomewhere(root: Json, steps: readonly string[]): boolean {
  let value: Json | undefined = root;
  for (let depth = 0; depth < steps.length && steps[depth] !== "*" && value !== undefined; depth++)
    value = (value as JsonObject | null)?.[steps[depth] as string];
  return value !== undefined;
}

function follow(value: Json | undefined, steps: readonly string[], path: Path, found: Path[]): void {
  const step = steps[path.length];
  if (step === undefined && value !== undefined) found.push(path);
  if (step === undefined || typeof value !== "object" || value === null) return;
  for (const key of step === "*" ? Object.keys(value) : [step]) {
    if (Object.hasOwn(value, key))
      follow((value as JsonObject)[key], steps, [...path, Array.isArray(value) ? Number(key) : key], found);
  }
}

/** A copy with one field set, or removed if undefined. Missing maps on the way are made; missing list items are not. */
export function withField<T extends Json>(root: T, path: Path, value: Json | undefined): T {
  return put(root, path, 0, value) as T;
}

function put(parent: Json | undefined, path: Path, depth: number, value: Json | undefined): Json | undefined {
  const step = path[depth];
  if (step === undefined) return value;
  if (valueAt(parent, step) !== undefined) {
    return mapChildren(parent as Json, (child, key) => (key === step ? put(child, path, depth + 1, value) : child));
  }
  const child = typeof step === "number" || Array.isArray(parent) ? undefined : put(undefined, path, depth + 1, value);
  return child === undefined ? parent : { ...(parent as JsonObject | undefined), [step]: child };
}

export function withoutFields<T extends Json>(root: T, pointers: readonly string[]): T {
  // Last first, so that removing a list item does not move the next one.
  return findFields(root, pointers).reduceRight((value, path) => withField(value, path, undefined), root);
}

export function maskFields<T extends Json>(root: T, pointers: readonly string[]): T {
  return findFields(root, pointers).reduce((value, path) => withField(value, path, MASK), root);
}
