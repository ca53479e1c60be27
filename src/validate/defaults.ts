// Prepares a value for a schema check as the API server does, by resolving nulls and filling in defaults.

import { memoized } from "../lib/collections.ts";
import { isObject, type Json, mapChildren } from "../lib/json.ts";
import { childSchema, reaching, type Schema, typesOf } from "./schema.ts";

/** In a built-in kind, a null field is not set, and a null in a map or list of strings is an empty string. */
export function resolveNulls(schema: Schema | undefined, value: Json): Json {
  if (schema?.type === undefined) return value;
  return mapChildren(value, (child, key) => {
    const inner = childSchema(schema, key);
    if (child !== null) return resolveNulls(inner, child);
    // An unknown field stays, so that it is reported.
    if (!inner) return null;
    // `cpu: null` is how people take a limit away. The server would read it as 0.
    if (schema.properties || inner.format === "quantity") return undefined;
    return inner.type === "string" ? "" : null;
  });
}

/**
 * In a custom resource, a plain apply drops a null field that its schema does not allow. A server-side apply refuses it,
 * so we drop it ourselves. A null stays in a list, and where no type is given: in Helm's values it removes a default.
 */
export function withoutForbiddenNulls(schema: Schema | undefined, value: Json): Json {
  if (!schema) return value;
  return mapChildren(value, (child, key) => {
    const inner = childSchema(schema, key);
    if (child !== null || typeof key === "number") return withoutForbiddenNulls(inner, child);
    const isForbidden = inner?.type !== undefined && !typesOf(inner).includes("null");
    return isForbidden ? undefined : null;
  });
}

const hasDefaults = reaching((schema) => schema.default !== undefined);

/**
 * Fills in a custom resource's defaults. A default applies to a field that is absent, or that is null and not nullable.
 * A missing parent is not created just because its fields have defaults.
 */
export function withDefaults(schema: Schema | undefined, value: Json): Json {
  if (!schema || !hasDefaults(schema)) return value;
  const isUnset = value === null && !typesOf(schema).includes("null");
  const given = isUnset ? (schema.default ?? null) : value;
  const filled = mapChildren(given, (child, key) => withDefaults(childSchema(schema, key), child));
  if (!isObject(filled)) return filled;
  const missing = defaultsOf(schema).filter(([key]) => !Object.hasOwn(filled, key));
  return missing.length > 0 ? { ...filled, ...Object.fromEntries(missing) } : filled;
}

/** Returns each field that has a default, with that default. Defaults inside a default are filled in too. */
const defaultsOf = memoized(({ properties = {} }: Schema): [string, Json][] => {
  const defaults: [string, Json][] = [];
  for (const [key, field] of Object.entries(properties)) {
    if (field.default !== undefined) defaults.push([key, withDefaults(field, field.default)]);
  }
  return defaults;
});

/** Turns each bigint into a number, which ajv requires. The rounding matters only against a bound beyond 2^53. */
export function withRoundedIntegers(value: Json): Json {
  return typeof value === "bigint" ? Number(value) : mapChildren(value, withRoundedIntegers);
}
