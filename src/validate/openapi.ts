// Converts the OpenAPI schema of a CRD into a JSON Schema that accepts what the API server accepts.

import { isObject } from "../lib/json.ts";
import { FORMATS } from "./formats.ts";
import type { Schema } from "./schema.ts";

/** These keywords mean the same in both dialects, and are copied unchanged. */
const COPIED_KEYWORDS = [
  "type",
  "enum",
  "default",
  "required",
  "pattern",
  "multipleOf",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "uniqueItems",
  "minProperties",
  "maxProperties",
  "x-kubernetes-list-type",
  "x-kubernetes-list-map-keys",
  "x-kubernetes-validations",
];

/** Every Kubernetes object has these fields, whether or not its CRD lists them. */
const OBJECT_FIELDS: Record<string, Schema> = {
  apiVersion: { type: "string" },
  kind: { type: "string" },
  // The fields of `metadata` are checked separately, against ObjectMeta.
  metadata: { type: "object" },
};

/** Converts the schema of a whole object, which also has apiVersion, kind and metadata. */
export function resourceSchema(openApi: Schema): Schema {
  return convertSchema({ ...openApi, "x-kubernetes-embedded-resource": true });
}

/**
 * Converts any schema. A structural schema lists all fields of its object, so others are refused or dropped.
 * One inside `allOf`, `anyOf`, `oneOf` or `not` is not structural: it only adds conditions.
 */
export function convertSchema(openApi: Schema, structural = true): Schema {
  const convert = (child: Schema) => convertSchema(child, structural);
  const schema: Schema = Object.fromEntries(Object.entries(openApi).filter(([key]) => COPIED_KEYWORDS.includes(key)));
  if (openApi.format && Object.hasOwn(FORMATS, openApi.format)) schema.format = openApi.format;
  if (openApi.items) schema.items = convert(openApi.items);
  if (openApi.properties) {
    const fields = Object.entries(openApi.properties).map(([key, child]) => [key, convert(child)]);
    schema.properties = Object.fromEntries(fields);
  }
  if (isObject(openApi.additionalProperties)) schema.additionalProperties = convert(openApi.additionalProperties);
  Object.assign(schema, convertBounds(openApi), convertCombinators(openApi));
  if (openApi["x-kubernetes-int-or-string"]) schema.type = ["integer", "string"];
  if (openApi.nullable && schema.type) schema.type = [schema.type, "null"].flat();
  if (!structural) return schema;
  if (openApi["x-kubernetes-embedded-resource"]) addObjectFields(schema);
  return restrictUnknownFields(openApi, schema);
}

/** In OpenAPI, `exclusiveMinimum` is a flag beside `minimum`. In JSON Schema, it holds the number itself. */
function convertBounds({ minimum, maximum, exclusiveMinimum, exclusiveMaximum }: Schema): Schema {
  const schema: Schema = {};
  if (minimum !== undefined) schema[exclusiveMinimum ? "exclusiveMinimum" : "minimum"] = Number(minimum);
  if (maximum !== undefined) schema[exclusiveMaximum ? "exclusiveMaximum" : "maximum"] = Number(maximum);
  return schema;
}

function convertCombinators(openApi: Schema): Schema {
  const schema: Schema = {};
  // Beside int-or-string, `anyOf` only repeats the two types.
  const keywords = openApi["x-kubernetes-int-or-string"] ? ["allOf"] : ["allOf", "anyOf", "oneOf"];
  for (const keyword of keywords) {
    const branches = openApi[keyword];
    if (Array.isArray(branches) && branches.length > 0) {
      schema[keyword] = branches.map((branch) => convertSchema(branch, false));
    }
  }
  if (isObject(openApi.not)) schema.not = convertSchema(openApi.not, false);
  return schema;
}

function addObjectFields(schema: Schema): void {
  const metadata = allowUnknownFields({ ...schema.properties?.metadata, ...OBJECT_FIELDS.metadata });
  schema.properties = { ...OBJECT_FIELDS, ...schema.properties, metadata };
  schema.required = [...new Set(["apiVersion", "kind", ...(schema.required ?? [])])];
}

/** An object that lists its fields refuses any others. In an object that lists none, the server drops every field. */
function restrictUnknownFields(openApi: Schema, schema: Schema): Schema {
  if (openApi["x-kubernetes-preserve-unknown-fields"] || openApi.additionalProperties) return schema;
  if (openApi.properties) return { ...schema, additionalProperties: false };
  if (openApi.type === "object") return { ...schema, "x-fleetwright-pruned": true };
  return schema;
}

/** A CRD may restrict `metadata.name`, but the other fields of `metadata` are always allowed. */
function allowUnknownFields(metadata: Schema): Schema {
  const { additionalProperties: _additional, "x-fleetwright-pruned": _pruned, ...rest } = metadata;
  return rest;
}
