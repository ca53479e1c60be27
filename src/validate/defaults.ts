import { memoized } from "../lib/collections.ts";
import { isObject, type Json, mapChildren } from "../lib/json.ts";
import { childSchema, reaching, type Schema, typesOf } from "./schema.ts";

/** Built-in kinds take null for "not set", and for "" in a map or list of strings. */
export function resolveNulls(schema: Schema | undefined, value: Json): Json {
  if (schema?.type === undefined) return value;
  return mapChildren(value, (child, key) => {
    const inner = childSchema(schema, key);
    if (child !== null || !inner) return resolveNulls(inner, child);
    if (schema.properties) return undefined;
    return inner.type === "string" ? "" : null;
  });
}

const hasDefaults = reaching((schema) => schema.default !== undefined);

/** A custom resource as the API server checks it: defaults fill absent and null fields of the objects present. */
export function withDefaults(schema: Schema | undefined, value: Json): Json {
  if (!schema || !hasDefaults(schema)) return value;
  const given = value === null && !typesOf(schema).includes("null") ? (schema.default ?? null) : value;
  const filled = mapChildren(given, (child, key) => withDefaults(childSchema(schema, key), child));
  if (!isObject(filled)) return filled;
  const missing = defaultsOf(schema).filter(([key]) => !Object.hasOwn(filled, key));
  return missing.length > 0 ? { ...filled, ...Object.fromEntries(missing) } : filled;
}

const defaultsOf = memoized(({ properties = {} }: Schema): [string, Json][] =>
  Object.entries(properties).flatMap(([key, field]): [string, Json][] =>
    field.default === undefined ? [] : [[key, withDefaults(field, field.default)]],
  ),
);

/** ajv knows no bigint. Rounding one can matter only against a bound beyond 2^53. */
export function withRoundedIntegers(value: Json): Json {
  return typeof value === "bigint" ? Number(value) : mapChildren(value, withRoundedIntegers);
}
