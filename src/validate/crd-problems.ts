// Finds the mistakes in a CRD's OpenAPI schema for which the API server would refuse the CRD.

import { RE2JS } from "re2js";
import { messageOf } from "../lib/errors.ts";
import { isObject, type Json, type Path, sameJson } from "../lib/json.ts";
import type { Cel } from "./cel.ts";
import { convertSchema, resourceSchema } from "./openapi.ts";
import { type Schema, typesOf } from "./schema.ts";

export interface SchemaProblem {
  path: Path;
  /** These words follow the name of the field in the finding. */
  message: string;
}

const TYPES = ["object", "array", "string", "integer", "number", "boolean"];

/** Checks a schema and all schemas below it. `path` is where the schema stands in the CRD. */
export function* schemaProblems(cel: Cel, schema: Schema, path: Path): Iterable<SchemaProblem> {
  const isRoot = path.at(-1) === "openAPIV3Schema";
  const ownProblems = [...keywordProblems(schema), ...patternProblems(schema), ...celProblems(cel, schema, isRoot)];
  for (const problem of ownProblems) {
    yield { path: [...path, ...problem.path], message: problem.message };
  }
  for (const [key, field] of Object.entries(schema.properties ?? {})) {
    yield* schemaProblems(cel, field, [...path, "properties", key]);
  }
  for (const keyword of ["items", "additionalProperties"]) {
    const child = schema[keyword];
    if (isObject(child)) yield* schemaProblems(cel, child, [...path, keyword]);
  }
}

function* keywordProblems(schema: Schema): Iterable<SchemaProblem> {
  const mayLackType = schema["x-kubernetes-int-or-string"] || schema["x-kubernetes-preserve-unknown-fields"];
  if (schema.$ref !== undefined) {
    yield { path: ["$ref"], message: "cannot be used in a CRD" };
  } else if (!schema.type && !mayLackType) {
    yield { path: [], message: "needs a type" };
  }
  if (schema.type && !TYPES.includes(String(schema.type))) {
    yield { path: ["type"], message: `must be one of ${TYPES.join(", ")}` };
  }
  if (schema.type === "array" && !schema.items) {
    yield { path: [], message: "is an array, and needs items" };
  }
  if (schema.uniqueItems) {
    yield { path: ["uniqueItems"], message: "cannot be true in a CRD; use x-kubernetes-list-type: set" };
  }
  if (schema.properties && schema.additionalProperties !== undefined && schema.additionalProperties !== true) {
    yield { path: ["additionalProperties"], message: "cannot stand beside properties; objects are closed anyway" };
  }
  if (schema["x-kubernetes-list-type"] === "map" && !schema["x-kubernetes-list-map-keys"]?.length) {
    yield { path: ["x-kubernetes-list-type"], message: "is map, and needs x-kubernetes-list-map-keys" };
  }
  if (!isDefaultValid(schema)) {
    yield { path: ["default"], message: "does not fit the field's type or enum" };
  }
}

function isDefaultValid(schema: Schema): boolean {
  const value = schema.default;
  if (value === undefined || value === null) return true;
  if (!hasAllowedType(schema, value)) return false;
  return !schema.enum || schema.enum.some((choice) => sameJson(choice, value));
}

function hasAllowedType(schema: Schema, value: Json): boolean {
  const allowed = schema["x-kubernetes-int-or-string"] ? ["integer", "string"] : typesOf(schema);
  if (allowed.length === 0) return true;
  const type = Array.isArray(value) ? "array" : typeof value;
  const isInteger = Number.isInteger(value) || type === "bigint";
  return allowed.includes(type) || (isInteger && allowed.includes("integer"));
}

function* patternProblems({ pattern }: Schema): Iterable<SchemaProblem> {
  if (pattern === undefined) return;
  try {
    RE2JS.compile(pattern);
  } catch (error) {
    yield { path: ["pattern"], message: `is not a valid RE2 pattern: ${messageOf(error)}` };
  }
}

function* celProblems(cel: Cel, schema: Schema, isRoot: boolean): Iterable<SchemaProblem> {
  const rules = schema["x-kubernetes-validations"] ?? [];
  for (const [index, rule] of rules.entries()) {
    // A rule at the root can also read apiVersion, kind and metadata, even if the schema does not list them.
    const self = isRoot ? resourceSchema(schema) : convertSchema(schema);
    const error = cel.compileError(rule, self);
    if (error) {
      yield { path: ["x-kubernetes-validations", index, "rule"], message: `is CEL that does not compile: ${error}` };
    }
  }
}
