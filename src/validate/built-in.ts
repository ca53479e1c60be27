import type { ObjectType } from "../lib/kube/object.ts";
import type { ServedKind } from "../model/backend.ts";
import type { Bundle } from "./bundled.ts";
import { convertSchema } from "./openapi.ts";
import type { Schema } from "./schema.ts";

/** A kind that a server lists, and the name of its schema in that server's OpenAPI v3. */
export type PublishedKind = ObjectType & ServedKind & { component: string };

/** Where the published schema is looser than what the server parses. */
const PARSED_AS: Readonly<Record<string, (props: Schema) => Schema>> = {
  "resource.Quantity": () => ({ type: ["string", "number"], format: "quantity" }),
  "intstr.IntOrString": () => ({ type: ["integer", "string"] }),
  "runtime.RawExtension": () => ({}),
  "meta.v1.FieldsV1": () => ({}),
  "apiextensions.v1.JSONSchemaPropsOrArray": (props) => ({ ...props, "x-fleetwright-lenient": true }),
  "apiextensions.v1.JSONSchemaPropsOrBool": (props) => ({
    ...props,
    "x-fleetwright-lenient": true,
    type: ["object", "boolean"],
  }),
};

/** Published as required, though the server accepts their absence. */
const NOT_REQUIRED = [
  "rbac.v1.RoleRef/apiGroup",
  "core.v1.HTTPHeader/value",
  "core.v1.Sysctl/value",
  "core.v1.LimitRangeSpec/limits",
  "core.v1.ProjectedVolumeSource/sources",
  "discovery.v1.EndpointSlice/endpoints",
  "scheduling.v1.PriorityClass/value",
  "batch.v1.PodFailurePolicyOnPodConditionsPattern/status",
];

function shortName(component: string): string {
  return component.replace(/^io\.k8s\.(?:api\.|.*\.pkg\.(?:apis?\.|util\.)?)/, "");
}

/** Turns a server's OpenAPI components into a schema file: structure only, and only what the kinds use. */
export function bundleFromOpenApi(
  components: Record<string, Schema>,
  kinds: readonly PublishedKind[],
): Bundle & Schema {
  const $defs: Bundle["$defs"] = {};

  function reference(component: string): Schema {
    const name = shortName(component);
    if (!$defs[name]) {
      $defs[name] = {};
      // The published `items` and `additionalProperties` of a CRD's schema take anything, but hold schemas too.
      const definition = convert(components[component.replace(/(?<=SchemaProps)Or(?:Array|Bool)$/, "")] ?? {}, name);
      $defs[name] = PARSED_AS[name]?.(definition) ?? definition;
    }
    return { $ref: `#/$defs/${name}` };
  }

  function convert(openApi: Schema, name = ""): Schema {
    const target = openApi.$ref ?? (openApi.allOf as Schema[] | undefined)?.[0]?.$ref;
    if (target) return reference(target.replace(/^.*\//, ""));
    const { properties, items, additionalProperties, default: fallback, required, enum: choices, ...rest } = openApi;
    const { "x-fleetwright-pruned": _, ...schema } = convertSchema(rest);
    const needed = required?.filter((field) => !NOT_REQUIRED.includes(`${name}/${field}`));
    const fields = Object.entries(properties ?? {}).map(([key, field]) => [key, convert(field)]);
    return {
      ...schema,
      ...(needed?.length && { required: needed }),
      // Only list keys need their defaults; Go's zero values are noise. An empty string asks for the default.
      ...(typeof fallback === "string" && fallback !== "" && { default: fallback }),
      ...(choices && { enum: [...new Set([...choices, ""])] }),
      ...(items && { items: convert(items) }),
      ...(typeof additionalProperties === "object" && { additionalProperties: convert(additionalProperties) }),
      ...(properties && { properties: Object.fromEntries(fields), additionalProperties: false }),
    };
  }

  const allOf = kinds.map(({ component, ...kind }) => {
    const definition = reference(component);
    Object.assign($defs[shortName(component)] ?? {}, { "x-fleetwright-kind": kind });
    return selectedBy(kind, definition);
  });
  return { $schema: "http://json-schema.org/draft-07/schema#", title: "Built-in Kubernetes kinds", allOf, $defs };
}

/** Lets an editor pick the definition by a document's apiVersion and kind. */
export function selectedBy({ apiVersion, kind }: ObjectType, definition: Schema): Schema {
  const properties = { apiVersion: { const: apiVersion }, kind: { const: kind } };
  // biome-ignore lint/suspicious/noThenProperty: this is JSON Schema's keyword
  return { if: { required: ["apiVersion", "kind"], properties }, then: definition };
}
