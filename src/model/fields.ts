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
  const path: (string | number)[] = [];

  function follow(value: Json | undefined, steps: readonly string[]): void {
    if (value === undefined) return;
    if (path.length === steps.length) found.push([...path]);
    else if (typeof value === "object" && value !== null) descend(value, steps);
  }

  function descend(parent: JsonObject | Json[], steps: readonly string[]): void {
    const step = steps[path.length] as string;
    if (step !== "*" && !Object.hasOwn(parent, step)) return;
    for (const key of step === "*" ? Object.keys(parent) : [step]) {
      path.push(Array.isArray(parent) ? Number(key) : key);
      follow((parent as JsonObject)[key], steps);
      path.pop();
    }
  }

  for (const pointer of pointers) follow(root, stepsOf(pointer));
  return found;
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
