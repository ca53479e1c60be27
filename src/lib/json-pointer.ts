// Finds, sets and hides the fields that JSON Pointers name. In our pointers, `*` stands for every key or list item.

import { memoized } from "./collections.ts";
import { type Json, type JsonObject, mapChildren, type Path, valueAt } from "./json.ts";

/** The text that is shown in place of a secret. */
export const MASK = "(hidden)";
/** Text is not searched for secrets shorter than this, because that would hide ordinary words too. */
export const SHORTEST_SECRET = 6;

export function toPointer(path: Path): string {
  return path.map((step) => `/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

export function parsePointer(pointer: string): string[] {
  return pointer.split("/").slice(1).map(unescapeStep);
}

function unescapeStep(step: string): string {
  return step.includes("~") ? step.replaceAll("~1", "/").replaceAll("~0", "~") : step;
}

/** The same few pointers are followed in every object, so each is parsed only once. */
const stepsOf = memoized(parsePointer, new Map());

/** Returns the path of each existing field that one of the pointers selects. */
export function findFields(root: Json, pointers: readonly string[]): Path[] {
  const found: Path[] = [];
  for (const pointer of pointers) {
    const steps = stepsOf(pointer);
    if (mayMatch(root, steps)) collectMatches(root, steps, [], found);
  }
  return found;
}

/** Follows the steps up to the first `*`. Most pointers match nothing, and this finds that out without allocating. */
function mayMatch(root: Json, steps: readonly string[]): boolean {
  let value: Json | undefined = root;
  for (let depth = 0; depth < steps.length && value !== undefined; depth++) {
    const step = steps[depth] as string;
    if (step === "*") break;
    value = (value as JsonObject | null)?.[step];
  }
  return value !== undefined;
}

/** Adds the matches at or below `value` to `found`. `path` leads to `value`, so its length is the current depth. */
function collectMatches(value: Json | undefined, steps: readonly string[], path: Path, found: Path[]): void {
  const step = steps[path.length];
  if (step === undefined) {
    if (value !== undefined) found.push(path);
    return;
  }
  if (typeof value !== "object" || value === null) return;
  const keys = step === "*" ? Object.keys(value) : [step];
  for (const key of keys) {
    if (!Object.hasOwn(value, key)) continue;
    const childPath = [...path, Array.isArray(value) ? Number(key) : key];
    collectMatches((value as JsonObject)[key], steps, childPath, found);
  }
}

/**
 * Returns a copy with one field set, or with the field removed if `value` is undefined.
 * Missing maps on the way to the field are created. Missing list items are not.
 */
export function withField<T extends Json>(root: T, path: Path, value: Json | undefined): T {
  return setAt(root, path, 0, value) as T;
}

function setAt(parent: Json | undefined, path: Path, depth: number, value: Json | undefined): Json | undefined {
  const step = path[depth];
  if (step === undefined) return value;
  if (valueAt(parent, step) !== undefined) {
    return mapChildren(parent as Json, (child, key) => (key === step ? setAt(child, path, depth + 1, value) : child));
  }
  const isListItem = typeof step === "number" || Array.isArray(parent);
  if (isListItem) return parent;
  const created = setAt(undefined, path, depth + 1, value);
  if (created === undefined) return parent;
  return { ...(parent as JsonObject | undefined), [step]: created };
}

/** Returns a copy without the fields that the pointers select. */
export function withoutFields<T extends Json>(root: T, pointers: readonly string[]): T {
  // The last match is removed first, so that removing a list item does not shift the items still to be removed.
  return findFields(root, pointers).reduceRight((value, path) => withField(value, path, undefined), root);
}

/** Returns a copy without the fields at these paths. All paths refer to the value as it is given, in any order. */
export function withoutPaths<T extends Json>(root: T, paths: readonly Path[]): T {
  if (paths.length === 0) return root;
  return mapChildren(root, (child, key) => {
    const below = paths.filter(([step]) => String(step) === String(key)).map((path) => path.slice(1));
    return below.some((path) => path.length === 0) ? undefined : withoutPaths(child, below);
  }) as T;
}

/** Returns a copy in which each field that the pointers select is replaced by MASK. */
export function maskFields<T extends Json>(root: T, pointers: readonly string[]): T {
  return findFields(root, pointers).reduce((value, path) => withField(value, path, MASK), root);
}
