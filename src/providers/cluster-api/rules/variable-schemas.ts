// The rule on the variables that a ClusterClass defines: their names, their schemas, and the values inside those.

import { repeats } from "../../../lib/collections.ts";
import { isObject, type Json, type JsonObject, listAt, objectAt, type Path, stringAt } from "../../../lib/json.ts";
import { findFields } from "../../../lib/json-pointer.ts";
import { quote } from "../../../lib/text.ts";
import type { Problem } from "../../../model/finding.ts";
import type { ObjectContext, Rule } from "../../../model/provider.ts";
import { metadataProblems } from "../../../validate/metadata.ts";
import { CLUSTER_CLASS } from "../kinds.ts";
import { type Shaped, shaped } from "../shape.ts";
import type { ClassSpec } from "../types.ts";
import { type Fault, problemsAt } from "./fault.ts";

/** One schema at any depth of a variable's schema. */
interface Node {
  schema: JsonObject;
  path: Path;
  /** It stands inside allOf, anyOf, oneOf or not, where it may only narrow a value down. */
  isCondition: boolean;
}

const TYPES = ["object", "array", "string", "integer", "number", "boolean"];
const NOT_IN_CONDITIONS = [
  "type",
  "default",
  "additionalProperties",
  "x-kubernetes-preserve-unknown-fields",
  "x-kubernetes-int-or-string",
  "x-kubernetes-validations",
];
/** The CRD describes only the top of a schema. Below that, the webhook fails to read a keyword of another type. */
const KEYWORD_TYPES: readonly [expected: string, fits: (value: Json) => boolean, keywords: string][] = [
  ["a map", isObject, "properties additionalProperties items not x-metadata"],
  ["a list", Array.isArray, "required enum allOf anyOf oneOf x-kubernetes-validations"],
  ["a string", (value) => typeof value === "string", "type format pattern description"],
  [
    "an integer",
    (value) => Number.isInteger(value) || typeof value === "bigint",
    "minimum maximum minLength maxLength minItems maxItems minProperties maxProperties",
  ],
  [
    "true or false",
    (value) => typeof value === "boolean",
    "exclusiveMinimum exclusiveMaximum uniqueItems x-kubernetes-int-or-string x-kubernetes-preserve-unknown-fields",
  ],
];

export const variableSchemaRules: Rule[] = [
  {
    id: "cluster-api/class-variable",
    severity: "error",
    reason: "Each variable needs a name of its own, and a complete schema that its defaults, examples and choices fit.",
    fix: "Correct the variable's definition.",
    kinds: [CLUSTER_CLASS],
    *object(manifest, context) {
      const clusterClass = shaped<ClassSpec>(manifest);
      const { spec, at, written } = clusterClass;
      const { variables = [] } = spec;
      for (const [[index, { name }]] of repeats(variables.entries(), ([, each]) => each.name))
        yield { at: at("variables", index, "name"), message: `duplicate variable ${name}` };
      for (const [index, { name, schema }] of variables.entries()) {
        if (name === "builtin" || name.includes(".")) {
          const message = `variable ${quote(name)} may not be called builtin, or have a dot in its name`;
          yield { at: at("variables", index, "name"), message };
        }
        yield* metadataProblems(manifest, written("variables", index, "deprecatedV1Beta1Metadata"));
        const path = ["variables", index, "schema", "openAPIV3Schema"];
        const root = { schema: schema.openAPIV3Schema, path, isCondition: false };
        for (const problem of schemaProblems(clusterClass, root, context))
          yield { ...problem, message: `variable ${name}: ${problem.message}` };
      }
    },
  },
];

function* nodesOf(node: Node): Iterable<Node> {
  yield node;
  const { schema, path } = node;
  const fields = findFields(schema, ["/properties/*", "/items", "/additionalProperties"]);
  // A value that is an integer or a string may say so again, with two types under anyOf.
  const lists = schema["x-kubernetes-int-or-string"] ? ["/oneOf/*"] : ["/allOf/*", "/anyOf/*", "/oneOf/*"];
  for (const steps of [...fields, ...findFields(schema, [...lists, "/not"])]) {
    const isCondition = node.isCondition || !fields.includes(steps);
    yield* nodesOf({ schema: objectAt(schema, ...steps), path: [...path, ...steps], isCondition });
  }
}

function schemaProblems(clusterClass: Shaped<ClassSpec>, root: Node, context: ObjectContext): Problem[] {
  const nodes = [...nodesOf(root)];
  const faultsOf = (check: (node: Node) => Iterable<Fault>) =>
    nodes.flatMap((node) => [...problemsAt(clusterClass, node.path, check(node))]);
  // Each step relies on the one before it.
  const mistyped = faultsOf(keywordFaults);
  if (mistyped.length > 0) return mistyped;
  const incomplete = faultsOf(structureFaults);
  if (incomplete.length > 0) return incomplete;
  const { fault } = context.embeddedSchema(root.schema);
  // Cluster API takes an empty enum for none, but we cannot check values against such a schema.
  const hasEmptyEnum = nodes.some(({ schema }) => Array.isArray(schema.enum) && schema.enum.length === 0);
  const severity = hasEmptyEnum ? "warning" : "error";
  if (fault) return [{ at: clusterClass.at(...root.path), message: `its schema is invalid: ${fault}`, severity }];
  return [
    ...faultsOf((node) => celFaults(node, context)),
    ...nodes.flatMap((node) => [...valueProblems(clusterClass, node, context)]),
  ];
}

function* keywordFaults({ schema }: Node): Iterable<Fault> {
  for (const [expected, fits, keywords] of KEYWORD_TYPES) {
    for (const keyword of keywords.split(" ")) {
      const value = schema[keyword] ?? null;
      if (value !== null && !fits(value)) yield [[keyword], `${keyword} must be ${expected}`];
    }
  }
}

function* structureFaults({ schema, isCondition }: Node): Iterable<Fault> {
  if (isCondition) {
    for (const keyword of NOT_IN_CONDITIONS.filter((each) => schema[each]))
      yield [[keyword], `${keyword} cannot stand inside allOf, anyOf, oneOf or not`];
    return;
  }
  const type = stringAt(schema, "type");
  const [isIntOrString, isOpen] = [
    schema["x-kubernetes-int-or-string"],
    schema["x-kubernetes-preserve-unknown-fields"],
  ];
  if (!type && !isIntOrString && !isOpen) yield [[], "a schema needs a type"];
  if (type && !TYPES.includes(type)) yield [["type"], `type must be one of ${TYPES.join(", ")}`];
  if (type === "array" && !schema.items) yield [["type"], "an array needs items"];
  if (isIntOrString && isOpen)
    yield [["x-kubernetes-preserve-unknown-fields"], "an integer or a string has no unknown fields to preserve"];
  if (schema.additionalProperties && Object.keys(objectAt(schema, "properties")).length > 0)
    yield [["additionalProperties"], "additionalProperties cannot stand beside properties"];
}

/** Two mistakes that parse, and that Kubernetes finds only when it checks the rule's types. */
function celNameFault(rule: string, schema: JsonObject): string | undefined {
  const code = rule.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g, '""');
  if (!/\b(?:self|oldSelf)\b/.test(code)) {
    const name = /^[-!( ]*([a-z_]\w*)\b(?![\w.]*\(|")/i.exec(code)?.[1];
    return name && !["true", "false", "null"].includes(name) ? `${name} is not declared; the value is self` : undefined;
  }
  const field = /(?<![\w.])self\.(\w+)\b(?! *\()/.exec(code)?.[1];
  const hasFields = schema.properties || schema.additionalProperties || !schema.type;
  return field && !hasFields ? `self has no field ${field}` : undefined;
}

function* celFaults({ schema, path }: Node, context: ObjectContext): Iterable<Fault> {
  const isInList = path.some((step, index) => step === "items" && path[index - 1] !== "properties");
  for (const [index, entry] of listAt(schema, "x-kubernetes-validations").entries()) {
    const [rule = "", message = ""] = [stringAt(entry, "rule")?.trim(), stringAt(entry, "message")?.trim()];
    const at = (field: string) => ["x-kubernetes-validations", index, field];
    const fault = context.embeddedSchema(schema).celFault(rule) ?? celNameFault(rule, schema);
    if (fault) yield [at("rule"), `its CEL rule does not compile: ${fault}`];
    if (isInList && /\boldSelf\b/.test(rule))
      yield [at("rule"), "oldSelf cannot be used inside a list, as an item has no known earlier value"];
    if (/[\r\n]/.test(message)) yield [at("message"), "the message of a CEL rule must be one line"];
    if (/[\r\n]/.test(rule) && !message) yield [at("rule"), "a CEL rule of several lines needs a message"];
  }
}

function* valueProblems({ manifest, written }: Shaped<ClassSpec>, { schema, path }: Node, context: ObjectContext) {
  yield* metadataProblems(manifest, written(...path, "x-metadata"));
  const values: [Path, Json | undefined][] = [
    [["default"], schema.default],
    [["example"], schema.example],
    ...listAt(schema, "enum").map((choice, index): [Path, Json] => [["enum", index], choice]),
  ];
  for (const [steps, value] of values) {
    if (value === undefined || value === null) continue;
    const subject = { document: manifest.document, base: written(...path, ...steps), value };
    for (const problem of context.embeddedSchema(schema).check(subject)) {
      // The webhook minds an unknown field only in a default.
      const isAccepted = steps[0] !== "default" && /^unknown field|will be dropped/.test(problem.message);
      yield isAccepted ? { ...problem, severity: "warning" as const } : problem;
    }
  }
}
