import { isObject } from "../lib/json.ts";
import { FORMATS } from "./formats.ts";
import type { Schema } from "./schema.ts";

const SAME_IN_BOTH = [
  ...["type", "enum", "default", "required", "pattern", "multipleOf", "minLength", "maxLength"],
  ...["minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties"],
  ...["x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-validations"],
];

const OBJECT_FIELDS: Record<string, Schema> = {
  apiVersion: { type: "string" },
  kind: { type: "string" },
  // Checked apart, against ObjectMeta.
  metadata: { type: "object" },
};

/** The JSON Schema that says what a CRD's OpenAPI schema means to the API server. */
export function resourceSchema(openApi: Schema): Schema {
  return convertSchema({ ...openApi, "x-kubernetes-embedded-resource": true });
}

/** Inside `allOf`, `anyOf`, `oneOf` and `not`, a schema only adds conditions, and closes no object. */
export function convertSchema(openApi: Schema, structural = true): Schema {
  const convert = (child: Schema) => convertSchema(child, structural);
  const schema: Schema = Object.fromEntries(Object.entries(openApi).filter(([key]) => SAME_IN_BOTH.includes(key)));
  if (openApi.format && Object.hasOwn(FORMATS, openApi.format)) schema.format = openApi.format;
  if (openApi.items) schema.items = convert(openApi.items);
  if (openApi.properties) {
    schema.properties = Object.fromEntries(
      Object.entries(openApi.properties).map(([key, child]) => [key, convert(child)]),
    );
  }
  if (isObject(openApi.additionalProperties)) schema.additionalProperties = convert(openApi.additionalProperties);
  Object.assign(schema, bounds(openApi), junctors(openApi));
  if (openApi["x-kubernetes-int-or-string"]) schema.type = ["integer", "string"];
  if (openApi.nullable && schema.type) schema.type = [schema.type, "null"].flat();
  return structural ? closed(openApi, schema) : schema;
}

function bounds({ minimum, maximum, exclusiveMinimum, exclusiveMaximum }: Schema): Schema {
  return {
    ...(minimum !== undefined && { [exclusiveMinimum ? "exclusiveMinimum" : "minimum"]: Number(minimum) }),
    ...(maximum !== undefined && { [exclusiveMaximum ? "exclusiveMaximum" : "maximum"]: Number(maximum) }),
  };
}

function junctors(openApi: Schema): Schema {
  const schema: Schema = {};
  // Beside int-or-string, `anyOf` only repeats the two types.
  for (const key of openApi["x-kubernetes-int-or-string"] ? ["allOf"] : ["allOf", "anyOf", "oneOf"]) {
    const branches = openApi[key];
    if (Array.isArray(branches) && branches.length > 0)
      schema[key] = branches.map((each) => convertSchema(each, false));
  }
  if (isObject(openApi.not)) schema.not = convertSchema(openApi.not, false);
  return schema;
}

function closed(openApi: Schema, schema: Schema): Schema {
  if (openApi["x-kubernetes-embedded-resource"]) {
    const metadata = { ...schema.properties?.metadata, ...OBJECT_FIELDS.metadata };
    schema.properties = { ...OBJECT_FIELDS, ...schema.properties, metadata: openMetadata(metadata) };
    schema.required = [...new Set(["apiVersion", "kind", ...(schema.required ?? [])])];
  }
  if (openApi["x-kubernetes-preserve-unknown-fields"] || openApi.additionalProperties) return schema;
  if (openApi.properties) return { ...schema, additionalProperties: false };
  return openApi.type === "object" ? { ...schema, "x-fleetwright-pruned": true } : schema;
}

/** A CRD may narrow `metadata.name`, but the other fields of `metadata` are always allowed. */
function openMetadata({ additionalProperties: _closed, "x-fleetwright-pruned": _pruned, ...metadata }: Schema): Schema {
  return metadata;
}
