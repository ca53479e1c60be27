import { type Json, mapChildren, type Path } from "../lib/json.ts";
import { readPlainScalar } from "../lib/kube/scalars.ts";
import type { Document } from "../model/document.ts";
import { childSchema, type Schema } from "./schema.ts";

/** Drops null fields, and gives string fields their source text: `1.30` is "1.30", not 1.3. */
export function readLoosely(document: Document, schema: Schema | undefined, value: Json, path: Path = []): Json {
  if (schema?.type !== "string") {
    return mapChildren(value, (child, key) =>
      child === null && typeof key === "string"
        ? undefined
        : readLoosely(document, childSchema(schema, key), child, [...path, key]),
    );
  }
  if (typeof value === "boolean") return String(value);
  if (typeof value === "object" || typeof value === "string") return value;
  const text = document.sourceText?.(path) ?? "";
  // Behind an alias the text is out of reach, and guessing it could turn 1.30 into 1.3.
  return readPlainScalar(text) === value ? text : value;
}
