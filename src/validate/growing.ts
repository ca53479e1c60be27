// Tells a mistake from a field or a choice that a newer release of a system may have added since our schema was written.

import type { Json, Path } from "../lib/json.ts";
import { isMisspeltName } from "../lib/spelling.ts";
import { type Schema, schemaAt } from "./schema.ts";

/** Whether the unknown field `key`, in the map at `path`, is below a growing schema and shows no sign of a mistake. */
export function mayBeNewerField(root: Schema, path: Path, key: string): boolean {
  const schemas = path.map((_, index) => schemaAt(root, path.slice(0, index + 1)));
  if (!schemas.some((schema) => schema?.["x-fleetwright-growing"])) return false;
  const own = schemas.at(-1);
  if (removalAdvice(own, key) !== undefined) return false;
  if (fieldsOf(own).some((known) => isMisspeltName(key, known))) return false;

  // A field that belongs one level up or down is wrongly indented.
  const parent = schemas.slice(0, -1).findLast((schema) => schema?.properties) ?? root;
  const children = Object.values(own?.properties ?? {}).map((child) => child.items ?? child);
  return ![parent, ...children].some((schema) => fieldsOf(schema).includes(key));
}

/** Whether a value is missing from a growing list of choices, and is no misspelling of one. */
export function mayBeNewerChoice(schema: Schema | undefined, value: Json | undefined): boolean {
  if (!schema?.["x-fleetwright-growing"] || !schema.enum || typeof value !== "string") return false;
  return !schema.enum.some((choice) => isMisspeltName(value, String(choice).replaceAll("-", "")));
}

/** What to do about a field that only the older versions of a kind have. */
export function removalAdvice(schema: Schema | undefined, key: string): string | undefined {
  const removed = schema?.["x-fleetwright-removed"] ?? {};
  return Object.hasOwn(removed, key) ? removed[key] : undefined;
}

function fieldsOf(schema: Schema | undefined): string[] {
  return Object.keys(schema?.properties ?? {});
}
