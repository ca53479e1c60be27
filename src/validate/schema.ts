import type { ErrorObject } from "ajv";
import { memoized } from "../lib/collections.ts";
import type { Json, JsonObject, Path } from "../lib/json.ts";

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
  /** An object for which the CRD lists no fields. */
  "x-fleetwright-pruned"?: boolean;
  /** Anywhere below, the API server drops unknown fields in place of refusing them. */
  "x-fleetwright-lenient"?: boolean;
  [keyword: string]: unknown;
}

export type Validator = ((value: unknown) => boolean) & { errors?: ErrorObject[] | null };

export function typesOf(schema: Schema): readonly string[] {
  return typeof schema.type === "string" ? [schema.type] : (schema.type ?? []);
}

/** The schema of a field or list item. References must have been linked. */
export function childSchema(schema: Schema | undefined, key: string | number): Schema | undefined {
  if (typeof key === "number") return schema?.items;
  if (schema?.properties && Object.hasOwn(schema.properties, key)) return schema.properties[key];
  return typeof schema?.additionalProperties === "object" ? schema.additionalProperties : undefined;
}

export function schemaAt(root: Schema, path: Path): Schema | undefined {
  return path.reduce<Schema | undefined>(childSchema, root);
}

/** Tells whether a schema, or any below it, passes a test. Walks use it to skip what cannot concern them. */
export function reaching(test: (schema: Schema) => boolean): (schema: Schema) => boolean {
  return memoized((root: Schema) => {
    // A schema may hold itself.
    const below = new Set([root]);
    for (const schema of below) {
      if (test(schema)) return true;
      for (const child of [schema.items, schema.additionalProperties, ...Object.values(schema.properties ?? {})])
        if (typeof child === "object") below.add(child);
    }
    return false;
  });
}

/** Calls `visit` on every value whose schema `matters`. The path is reused, so copy it to keep it. */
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
    for (const key of Array.isArray(node) ? node.keys() : Object.keys(node)) {
      const child = childSchema(schema, key);
      if (!child || !matters(child)) continue;
      path.push(key);
      descend(child, (node as JsonObject)[key] ?? null);
      path.pop();
    }
  }
  if (matters(root)) descend(root, value);
}
