// Converts the OpenAPI that an API server publishes for its built-in kinds into one JSON Schema file.

import type { ObjectType } from "../lib/kube/object.ts";
import type { ServedKind } from "../model/backend.ts";
import type { Bundle } from "./bundled.ts";
import { convertSchema } from "./openapi.ts";
import type { Schema } from "./schema.ts";

/** A kind that a server lists, and the name of its schema in that server's OpenAPI v3. */
export type PublishedKind = ObjectType & ServedKind & { component: string };

/** For these types, the published schema does not say what the server really parses. Each function corrects one. */
const CORRECTIONS: Readonly<Record<string, (published: Schema) => Schema>> = {
  "resource.Quantity": () => ({ type: ["string", "number"], format: "quantity" }),
  "intstr.IntOrString": () => ({ type: ["integer", "string"] }),
  "runtime.RawExtension": () => ({}),
  "meta.v1.FieldsV1": () => ({}),
  "apiextensions.v1.JSONSchemaPropsOrArray": (published) => ({ ...published, "x-fleetwright-lenient": true }),
  "apiextensions.v1.JSONSchemaPropsOrBool": (published) => ({
    ...published,
    "x-fleetwright-lenient": true,
    type: ["object", "boolean"],
  }),
};

/** These fields are published as required, but the server accepts an object without them. */
const NOT_REQUIRED = [
  "rbac.v1.RoleRef/apiGroup",
  "core.v1.HTTPHeader/value",
  "core.v1.Sysctl/value",
  "core.v1.SleepAction/seconds",
  "core.v1.PreferredSchedulingTerm/preference",
  "batch.v1.PodFailurePolicy/rules",
  "core.v1.LimitRangeSpec/limits",
  "core.v1.ProjectedVolumeSource/sources",
  "discovery.v1.EndpointSlice/endpoints",
  "scheduling.v1.PriorityClass/value",
  "batch.v1.PodFailurePolicyOnPodConditionsPattern/status",
];

/** Matches the Go package path before a name such as `core.v1.Pod` or `intstr.IntOrString`. */
const PACKAGE_PREFIX = /^io\.k8s\.(?:api\.|.*\.pkg\.(?:apis?\.|util\.)?)/;
/** Matches the end of the names JSONSchemaPropsOrArray and JSONSchemaPropsOrBool. */
const SCHEMA_PROPS_VARIANT = /(?<=SchemaProps)Or(?:Array|Bool)$/;

function shortName(component: string): string {
  return component.replace(PACKAGE_PREFIX, "");
}

/** Returns the name of the component that a schema refers to, directly or as the first entry of `allOf`. */
function referencedComponent(openApi: Schema): string | undefined {
  const ref = openApi.$ref ?? (openApi.allOf as Schema[] | undefined)?.[0]?.$ref;
  return ref ? ref.replace(/^.*\//, "") : undefined;
}

/** Converts the keywords that hold no other schema. `name` is empty unless the schema is a whole component. */
function convertKeywords(openApi: Schema, name: string): Schema {
  const { default: defaultValue, required, enum: choices, ...rest } = openApi;
  const { "x-fleetwright-pruned": _pruned, ...converted } = convertSchema(rest);
  const schema: Schema = converted;
  const reallyRequired = required?.filter((field) => !NOT_REQUIRED.includes(`${name}/${field}`)) ?? [];
  if (reallyRequired.length > 0) schema.required = reallyRequired;
  // We need defaults only for the keys of lists, such as a port's protocol. Most others are only Go's zero values.
  if (typeof defaultValue === "string" && defaultValue !== "") schema.default = defaultValue;
  // The server takes an empty string as a request for the default.
  if (choices) schema.enum = [...new Set([...choices, ""])];
  return schema;
}

/** The result has no descriptions, and holds only the components that the given kinds use. */
export function bundleFromOpenApi(
  components: Record<string, Schema>,
  kinds: readonly PublishedKind[],
): Bundle & Schema {
  const $defs: Bundle["$defs"] = {};

  /** Returns a reference to a component, and converts the component on its first use. */
  function reference(component: string): Schema {
    const name = shortName(component);
    if (!$defs[name]) {
      // A component may refer to itself. This placeholder ends the recursion.
      $defs[name] = {};
      // The variants of JSONSchemaProps are published as accepting anything, but they hold a schema just as it does.
      const published = components[component.replace(SCHEMA_PROPS_VARIANT, "")] ?? {};
      const definition = convert(published, name);
      $defs[name] = CORRECTIONS[name]?.(definition) ?? definition;
    }
    return { $ref: `#/$defs/${name}` };
  }

  function convert(openApi: Schema, name = ""): Schema {
    const component = referencedComponent(openApi);
    if (component !== undefined) return reference(component);
    const { properties, items, additionalProperties, ...keywords } = openApi;
    const schema = convertKeywords(keywords, name);
    const fields = Object.entries(properties ?? {}).map(([key, field]) => [key, convert(field)]);
    if (items) schema.items = convert(items);
    if (typeof additionalProperties === "object") schema.additionalProperties = convert(additionalProperties);
    if (properties) {
      schema.properties = Object.fromEntries(fields);
      schema.additionalProperties = false;
    }
    return schema;
  }

  const allOf: Schema[] = [];
  for (const { component, ...kind } of kinds) {
    allOf.push(selectedBy(kind, reference(component)));
    const definition = $defs[shortName(component)];
    if (definition) definition["x-fleetwright-kind"] = kind;
  }
  return { $schema: "http://json-schema.org/draft-07/schema#", title: "Built-in Kubernetes kinds", allOf, $defs };
}

/** Returns a schema that applies a definition only to documents of one apiVersion and kind. Editors rely on this. */
export function selectedBy({ apiVersion, kind }: ObjectType, definition: Schema): Schema {
  const properties = { apiVersion: { const: apiVersion }, kind: { const: kind } };
  // biome-ignore lint/suspicious/noThenProperty: this is JSON Schema's keyword
  return { if: { required: ["apiVersion", "kind"], properties }, then: definition };
}
