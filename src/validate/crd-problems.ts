import { RE2JS } from "re2js";
import { messageOf } from "../lib/errors.ts";
import { isObject, type Json, type Path, sameJson } from "../lib/json.ts";
import type { Cel } from "./cel.ts";
import { convertSchema } from "./openapi.ts";
import { type Schema, typesOf } from "./schema.ts";

type Fault = [path: Path, message: string];

const TYPES = ["object", "array", "string", "integer", "number", "boolean"];

/** What the API server refuses in a CRD's schema, beyond the shape of the CRD itself. */
export function* schemaFaults(cel: Cel, schema: Schema, path: Path): Iterable<Fault> {
  for (const [keyword, message] of [...keywordFaults(schema), ...expressionFaults(cel, schema, path.at(-1))]) {
    yield [[...path, ...keyword], message];
  }
  for (const [key, field] of Object.entries(schema.properties ?? {})) {
    yield* schemaFaults(cel, field, [...path, "properties", key]);
  }
  for (const keyword of ["items", "additionalProperties"]) {
    const child = schema[keyword];
    if (isObject(child)) yield* schemaFaults(cel, child, [...path, keyword]);
  }
}

function* keywordFaults(schema: Schema): Iterable<Fault> {
  const mayLackType = schema["x-kubernetes-int-or-string"] || schema["x-kubernetes-preserve-unknown-fields"];
  if (schema.$ref !== undefined) yield [["$ref"], "cannot be used in a CRD"];
  else if (!schema.type && !mayLackType) yield [[], "needs a type"];
  if (schema.type && !TYPES.includes(String(schema.type))) yield [["type"], `must be one of ${TYPES.join(", ")}`];
  if (schema.type === "array" && !schema.items) yield [[], "is an array, and needs items"];
  if (schema.uniqueItems) yield [["uniqueItems"], "cannot be true in a CRD; use x-kubernetes-list-type: set"];
  if (schema.properties && schema.additionalProperties !== undefined && schema.additionalProperties !== true) {
    yield [["additionalProperties"], "cannot stand beside properties; objects are closed anyway"];
  }
  if (schema["x-kubernetes-list-type"] === "map" && !schema["x-kubernetes-list-map-keys"]?.length) {
    yield [["x-kubernetes-list-type"], "is map, and needs x-kubernetes-list-map-keys"];
  }
  if (schema.default != null && !fits(schema, schema.default))
    yield [["default"], "does not fit the field's type or enum"];
}

function fits(schema: Schema, value: Json): boolean {
  const types = schema["x-kubernetes-int-or-string"] ? ["integer", "string"] : typesOf(schema);
  const type = Array.isArray(value) ? "array" : typeof value;
  const isInteger = Number.isInteger(value) || type === "bigint";
  const typeFits = types.length === 0 || types.includes(type) || (isInteger && types.includes("integer"));
  return typeFits && (schema.enum?.some((choice) => sameJson(choice, value)) ?? true);
}

function* expressionFaults(cel: Cel, schema: Schema, name: Path[number] | undefined): Iterable<Fault> {
  try {
    if (schema.pattern !== undefined) RE2JS.compile(schema.pattern);
  } catch (error) {
    yield [["pattern"], `is not a valid RE2 pattern: ${messageOf(error)}`];
  }
  for (const [index, rule] of (schema["x-kubernetes-validations"] ?? []).entries()) {
    const self = convertSchema(
      name === "openAPIV3Schema" ? { ...schema, "x-kubernetes-embedded-resource": true } : schema,
    );
    const fault = cel.compileError(rule, self);
    if (fault) yield [["x-kubernetes-validations", index, "rule"], `is CEL that does not compile: ${fault}`];
  }
}
