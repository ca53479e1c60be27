// Converts JSON values and field names into the form in which a CEL rule of Kubernetes sees them.

import { evaluate } from "@marcbachmann/cel-js";
import { compareText } from "../lib/collections.ts";
import { isObject, type Json, type JsonObject, mapChildren, sameJson } from "../lib/json.ts";
import { parseDuration } from "../lib/time.ts";
import { childSchema, type Schema } from "./schema.ts";
import { itemKey } from "./structure.ts";

/** Matches CEL's reserved words. */
const RESERVED_WORD =
  /^(?:true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;
const ESCAPES: Record<string, string> = { __: "__underscores__", ".": "__dot__", "-": "__dash__", "/": "__slash__" };
/** Matches each key of ESCAPES. */
const NEEDS_ESCAPE = /__|[./-]/g;

/** Returns the name by which a rule refers to a field, such as `max__dash__size` for `max-size`. */
export function celName(field: string): string {
  if (RESERVED_WORD.test(field)) return `__${field}__`;
  return field.replace(NEEDS_ESCAPE, (found) => ESCAPES[found] ?? found);
}

/** Gives a value the types that its schema implies. In the library, an int is a bigint and a timestamp is a Date. */
export function toCel(schema: Schema | undefined, value: Json): unknown {
  if (typeof value === "number") {
    const isInt = Number.isInteger(value) && schema?.type !== "number";
    return isInt ? BigInt(value) : value;
  }
  if (typeof value === "string") return formatted(schema?.format, value);
  if (Array.isArray(value)) return value.map((item) => toCel(schema?.items, item));
  return isObject(value) ? objectToCel(schema, value) : value;
}

function formatted(format: string | undefined, text: string): unknown {
  if (format === "date-time" || format === "date") return new Date(text);
  if (format === "byte") return new Uint8Array(Buffer.from(text, "base64"));
  const milliseconds = format === "duration" ? parseDuration(text) : Number.NaN;
  // Only the library can make its own type of duration.
  return Number.isNaN(milliseconds) ? text : evaluate("duration(text)", { text: `${milliseconds}ms` });
}

function objectToCel(schema: Schema | undefined, object: JsonObject): unknown {
  const entries: [string, unknown][] = [];
  for (const [key, child] of Object.entries(object)) {
    const converted = toCel(childSchema(schema, key), child);
    if (!schema?.properties) {
      // The keys of a map are data, so they are not escaped.
      entries.push([key, converted]);
      continue;
    }
    // A field that is null counts as absent.
    if (child === null) continue;
    entries.push([celName(key), converted]);
    // Since Kubernetes 1.31, a rule may also write a reserved word without the escape.
    if (RESERVED_WORD.test(key)) entries.push([key, converted]);
  }
  return Object.fromEntries(entries);
}

/** Compares two values as Kubernetes does, which ignores the order of the items in a `set` or `map` list. */
export function sameIgnoringOrder(schema: Schema, a: Json, b: Json): boolean {
  return sameJson(withSortedLists(schema, a), withSortedLists(schema, b));
}

export function withSortedLists(schema: Schema | undefined, value: Json): Json {
  const mapped = mapChildren(value, (child, key) => withSortedLists(childSchema(schema, key), child));
  if (!schema || !Array.isArray(mapped)) return mapped;
  // In any other list, the items have no key. The sort is stable, so they keep their order.
  const sortKey = (item: Json) => itemKey(schema, item) ?? "";
  return mapped.toSorted((a, b) => compareText(sortKey(a), sortKey(b)));
}
