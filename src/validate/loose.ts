// Reads a value as those tools do that accept an unquoted number or boolean in a string field.

import { type Json, mapChildren, type Path } from "../lib/json.ts";
import { readPlainScalar } from "../lib/kube/scalars.ts";
import type { Document } from "../model/document.ts";
import { childSchema, type Schema } from "./schema.ts";

/** Drops null fields, and gives a string field the text that was written, so that `1.30` is "1.30" and not 1.3. */
export function readLoosely(document: Document, schema: Schema | undefined, value: Json, path: Path = []): Json {
  if (schema?.type === "string") return asString(document, value, path);
  return mapChildren(value, (child, key) => {
    const isNullField = child === null && typeof key === "string";
    if (isNullField) return undefined;
    return readLoosely(document, childSchema(schema, key), child, [...path, key]);
  });
}

/** Returns the value unchanged if it cannot be made a string. The schema check then reports it. */
function asString(document: Document, value: Json, path: Path): Json {
  if (typeof value === "boolean") return String(value);
  if (typeof value === "object" || typeof value === "string") return value;
  const text = document.sourceText?.(path) ?? "";
  // For an alias, the text is not that of the number. We do not guess it, because that could turn 1.30 into 1.3.
  return readPlainScalar(text) === value ? text : value;
}
