// Defines the type of a schema, and walks a value together with its schema.

import type { ErrorObject } from "ajv";
import { memoized } from "../lib/collections.ts";
import type { Json, JsonObject, Path } from "../lib/json.ts";

/** The file under `schemas/` that holds Kubernetes' own kinds. */
export const BUILT_IN_SCHEMAS = "kubernetes.json";

/** One entry of `x-kubernetes-validations`. */
export interface CelRule {
  rule: string;
  message?: string;
  messageExpression?: string;
  fieldPath?: string;
  optionalOldSelf?: boolean;
}

/** The keywords that we read ourselves, in JSON Schema and in a CRD's OpenAPI. ajv takes care of the others. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  pattern?: string;
  description?: string;
  default?: Json;
  enum?: Json[];
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  "x-kubernetes-list-type"?: string;
  "x-kubernetes-list-map-keys"?: string[];
  "x-kubernetes-validations"?: CelRule[];
  /** This marks an object for which the CRD lists no fields. The API server drops whatever is written in it. */
  "x-fleetwright-pruned"?: boolean;
  /** At or below this schema, the API server drops an unknown field and does not refuse it. */
  "x-fleetwright-lenient"?: boolean;
  /** Newer releases add fields at or below this schema or, if it has an `enum`, choices to that. */
  "x-fleetwright-growing"?: boolean;
  /** The fields that only older versions of the kind have here, each with what to do about it. */
  "x-fleetwright-removed"?: Record<string, string>;
  [keyword: string]: unknown;
}

/** A function that ajv has compiled. After it returns false, `errors` says why. */
export type Validator = ((value: unknown) => boolean) & { errors?: ErrorObject[] | null };

export function typesOf(schema: Schema): readonly string[] {
  return typeof schema.type === "string" ? [schema.type] : (schema.type ?? []);
}

/** Returns the schema of a field or a list item. The schema's references must have been linked. */
export function childSchema(schema: Schema | undefined, key: string | number): Schema | undefined {
  if (typeof key === "number") return schema?.items;
  if (schema?.properties && Object.hasOwn(schema.properties, key)) return schema.properties[key];
  return typeof schema?.additionalProperties === "object" ? schema.additionalProperties : undefined;
}

export function schemaAt(root: Schema, path: Path): Schema | undefined {
  return path.reduce<Schema | undefined>(childSchema, root);
}

/**
 * Returns a cached function that tells whether a schema, or any schema below it, passes the test.
 * A walk uses it to skip the parts of a value in which it has nothing to do.
 */
export function reaching(test: (schema: Schema) => boolean): (schema: Schema) => boolean {
  return memoized((root: Schema) => {
    // A linked schema may contain itself. A loop over a Set visits each schema once, including those added on the way.
    const reachable = new Set([root]);
    for (const schema of reachable) {
      if (test(schema)) return true;
      const children = [schema.items, schema.additionalProperties, ...Object.values(schema.properties ?? {})];
      for (const child of children) {
        if (typeof child === "object") reachable.add(child);
      }
    }
    return false;
  });
}

/**
 * Calls `visit` on the value and on everything in it, but skips each part for whose schema `matters` is false.
 * All calls share one path array, so `visit` must copy the path to keep it.
 */
export function walk(
  root: Schema,
  value: Json,
  matters: (schema: Schema) => boolean,
  visit: (schema: Schema, value: Json, path: Path) => void,
): void {
  const path: (string | number)[] = [];
  function descend(schema: Schema, node: Json): void {
    visit(schema, node, path);
    if (typeof node !== "object" || node === null) return;
    const keys = Array.isArray(node) ? node.keys() : Object.keys(node);
    for (const key of keys) {
      const child = childSchema(schema, key);
      if (!child || !matters(child)) continue;
      path.push(key);
      descend(child, (node as JsonObject)[key] ?? null);
      path.pop();
    }
  }
  if (matters(root)) descend(root, value);
}
