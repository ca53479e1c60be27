// Respells the keys of a document whose own tools match them in any letter case, as Go's JSON reader does.

import { isObject, type Json, mapChildren, type Path, valueAt } from "../lib/json.ts";
import type { Document } from "../model/document.ts";
import { childSchema, type Schema } from "./schema.ts";

/** The API server takes only the schema's spelling. Findings and edits still point at the key as it is written. */
export function withSchemasKeys(document: Document, schema: Schema): Document {
  const value = respelt(document.value, schema) as Document["value"];
  if (value === document.value) return document;
  const { locate, sourceText, sourcesOf } = document;
  const written = (path: Path) => writtenPath(document.value, path);
  return {
    ...document,
    value,
    locate: (path, part) => locate(written(path), part),
    ...(sourceText && { sourceText: (path) => sourceText(written(path)) }),
    ...(sourcesOf && { sourcesOf: (path) => sourcesOf(written(path)) }),
  };
}

function inAnyCase(key: string, candidates: readonly string[]): string[] {
  return candidates.filter((candidate) => candidate.toLowerCase() === key.toLowerCase());
}

/** Returns the value itself if no key changes. */
function respelt(value: Json, schema: Schema | undefined): Json {
  if (!schema) return value;
  return mapChildren(withOwnKeysRespelt(value, schema), (child, key) => respelt(child, childSchema(schema, key)));
}

function withOwnKeysRespelt(value: Json, { properties }: Schema): Json {
  if (!isObject(value) || !properties) return value;
  const keys = Object.keys(value);
  if (keys.every((key) => Object.hasOwn(properties, key))) return value;
  function spelling(key: string): string {
    // A field that is written twice stays as it is, so that the schema check reports it.
    if (inAnyCase(key, keys).length > 1) return key;
    return inAnyCase(key, Object.keys(properties ?? {}))[0] ?? key;
  }
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [spelling(key), child]));
}

function writtenPath(value: Json | undefined, [step, ...rest]: Path): Path {
  if (step === undefined) return [];
  const isRespelt = typeof step === "string" && isObject(value) && !Object.hasOwn(value, step);
  const written = isRespelt ? (inAnyCase(step, Object.keys(value))[0] ?? step) : step;
  return [written, ...writtenPath(valueAt(value, written), rest)];
}
